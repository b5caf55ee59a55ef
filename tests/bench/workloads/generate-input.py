# SPDX-License-Identifier: GPL-2.0
"""usage: generate-input.py json|markdown SEED RECORD_COUNT

Writes a reproducible input for jq or pulldown-cmark to stdout.
"""
import json
import random
import sys

INLINE_FORMATS = ("*{}*", "**{}**", "`{}`", "[{0}](/{0} \"title\")", "[{}][label]", "~~{}~~",
                  "{} &amp;", "<b>{}</b>", "\"{}\"", "{} < 3,", "_{}_", "{}.\n")
BLOCK_FORMATS = ("## {0}", "{0}\n{1}\n{2}", "{0} {1}\n{2}", "- {0}\n- [x] {1}\n  - {2}",
                 "1. {0}\n\n   {1}\n2. {2}", "> {0}\n> {1}", "```c\n{0}\n{1}\n```",
                 "| a | b |\n| - | -: |\n| {0} | {1} |", "[label]: /target\n\n{0}")


def make_order(index: int, words: list[str]) -> dict[str, object]:
    items = [{"name": "-".join(random.choices(words, k=2)), "quantity": random.randint(1, 9),
              "price": random.randint(50, 9999) / 100} for _ in range(random.randint(1, 5))]
    return {"id": index, "customer": random.choice(words), "region": random.choice(words[:12]),
            "paid": random.random() < 0.6, "tags": random.choices(words, k=3), "items": items}


def make_line(words: list[str]) -> str:
    return " ".join(random.choice(INLINE_FORMATS).format(word) if random.random() < 0.2 else word
                    for word in random.choices(words, k=random.randint(3, 14)))


def main(kind: str, seed: str, record_count: str) -> None:
    random.seed(int(seed))
    words = ["".join(random.choices("etaoinshrdlucmé", k=random.randint(2, 9))) for _ in range(300)]
    if kind == "json":
        print(json.dumps([make_order(index, words) for index in range(int(record_count))]))
    else:
        lines = [make_line(words) for _ in range(5000)]
        for _ in range(int(record_count)):
            print(random.choice(BLOCK_FORMATS).format(*random.choices(lines, k=3)), end="\n\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
