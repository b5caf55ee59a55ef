# SPDX-License-Identifier: GPL-2.0
# Exercises grouping, sorting, paths, updates and strings on an array of orders.
def get_total: [.items[] | .price * .quantity] | add;

{
  regions: (group_by(.region) | map({region: .[0].region, total: (map(get_total) | add | floor)})),
  largest: (sort_by(get_total, .id) | .[-3:] | map("\(.id): \(.customer | ascii_upcase)")),
  tags: (reduce (.[].tags[]) as $tag ({}; .[$tag] += 1) | to_entries | max_by(.value)),
  products: ([.[].items[].name | split("-") | reverse | join("/")] | unique | length),
  leaves: (.[:length / 8 | floor] | [paths(scalars)] | length),
  discounted: (map(select(.paid) | .items[].price |= . * 0.9 | del(.tags)) | tojson | fromjson
               | length)
}
