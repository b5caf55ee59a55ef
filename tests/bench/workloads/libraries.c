// SPDX-License-Identifier: GPL-2.0
/* Debian's static libraries, as GCC built them. usage: libraries NAME ROUNDS */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <bzlib.h>
#include <expat.h>
#include <lzma.h>
#include <mujs.h>
#include <pcre2.h>
#include <sqlite3.h>
#include <tcl/tcl.h>
#include <yaml.h>
#include <zlib.h>
#include <zstd.h>

#define SIZE 100000

static char text[SIZE + 200], packed[2 * SIZE], unpacked[2 * SIZE];
static size_t size;

/* Lines in @format, each with two words and a number. Some words are far more common. */
static void make_text(const char *head, const char *format, const char *tail)
{
	static const char * const syllables[] = {
		"a", "the", "ing", "or", "con", "st", "e", "pre"
	};

	for (size = sprintf(text, "%s", head); size < SIZE;) {
		char words[2][32] = {};

		for (int i = 0; i < 2; i++) {
			for (long bits = 1 + (random() >> (13 + random() % 18)); bits; bits >>= 3)
				strcat(words[i], syllables[bits & 7]);
		}
		size += sprintf(text + size, format, words[0], words[1], random() % 1000);
	}
	size += sprintf(text + size, "%s", tail);
}

static void use_zlib(void)
{
	uLongf small = sizeof(packed), large = sizeof(unpacked);

	compress2((Bytef *)packed, &small, (Bytef *)text, size, 4);
	uncompress((Bytef *)unpacked, &large, (Bytef *)packed, small);
}

static void use_bzip2(void)
{
	unsigned int small = sizeof(packed), large = sizeof(unpacked);

	BZ2_bzBuffToBuffCompress(packed, &small, text, size, 1, 0, 0);
	BZ2_bzBuffToBuffDecompress(unpacked, &large, packed, small, 0, 0);
}

static void use_xz(void)
{
	size_t small = 0, read = 0, large = 0;
	uint64_t limit = UINT64_MAX;

	lzma_easy_buffer_encode(1, LZMA_CHECK_CRC32, NULL, (uint8_t *)text, size, (uint8_t *)packed,
				&small, sizeof(packed));
	lzma_stream_buffer_decode(&limit, 0, NULL, (uint8_t *)packed, &read, small,
				  (uint8_t *)unpacked, &large, sizeof(unpacked));
}

static void use_zstd(void)
{
	for (int level = 1; level < 8; level += 3)
		ZSTD_decompress(unpacked, sizeof(unpacked), packed,
				ZSTD_compress(packed, sizeof(packed), text, size, level));
}

static void use_brotli(void)
{
	size_t small = sizeof(packed), large = sizeof(unpacked);

	BrotliEncoderCompress(4, 18, BROTLI_MODE_TEXT, size, (uint8_t *)text, &small,
			      (uint8_t *)packed);
	BrotliDecoderDecompress(small, (uint8_t *)packed, &large, (uint8_t *)unpacked);
}

static void use_expat(void)
{
	XML_Parser parser = XML_ParserCreate(NULL);

	XML_Parse(parser, text, size, 1);
	XML_ParserFree(parser);
}

static void use_yaml(void)
{
	yaml_document_t document;
	yaml_parser_t parser;

	yaml_parser_initialize(&parser);
	yaml_parser_set_input_string(&parser, (yaml_char_t *)text, size);
	yaml_parser_load(&parser, &document);
	yaml_document_delete(&document);
	yaml_parser_delete(&parser);
}

static void use_pcre(void)
{
	PCRE2_SIZE at, room = sizeof(unpacked);
	int error;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)"\\b(\\w+?)(ing|or)\\s+(?:con|pre)\\w*|\\d+5",
					 PCRE2_ZERO_TERMINATED, 0, &error, &at, NULL);

	pcre2_substitute(code, (PCRE2_SPTR)text, size, 0, PCRE2_SUBSTITUTE_GLOBAL, NULL, NULL,
			 (PCRE2_SPTR)"_", 1, (PCRE2_UCHAR *)unpacked, &room);
	pcre2_code_free(code);
}

static void use_sqlite(void)
{
	sqlite3 *db;

	sqlite3_open(":memory:", &db);
	sqlite3_exec(db, text, NULL, NULL, NULL);
	sqlite3_close(db);
}

static void use_tcl(void)
{
	static Tcl_Interp *tcl;

	tcl = tcl ?: Tcl_CreateInterp();
	Tcl_SetVar(tcl, "text", text, 0);
	Tcl_Eval(tcl,
		 "apply {{t} {foreach w [split $t] {dict incr n [string toupper $w] [expr {[string length $w] % 3}]}; lsort [dict keys $n]}} $text");
}

static void use_mujs(void)
{
	js_State *js = js_newstate(NULL, NULL, 0);

	js_dostring(js, text);
	js_freestate(js);
}

#define PROSE "", "%s %s %ld\n", ""

static const struct {
	const char *name;
	void (*use)(void);
	const char *head, *format, *tail;
} libraries[] = {
	{ "zlib", use_zlib, PROSE }, { "bzip2", use_bzip2, PROSE }, { "xz", use_xz, PROSE },
	{ "zstd", use_zstd, PROSE }, { "brotli", use_brotli, PROSE }, { "pcre", use_pcre, PROSE },
	{ "tcl", use_tcl, PROSE },
	{ "expat", use_expat, "<all>", "<row key='%s'>%s <b>%ld</b></row>\n", "</all>" },
	{ "yaml", use_yaml, "", "- %s: [\"%s\", %ld]\n", "" },
	{ "sqlite", use_sqlite, "create table t(a, b, n); create index i on t(a);",
	  "insert into t values('%s', '%s', %ld);",
	  "select x.b, sum(y.n) from t x join t y on x.b = y.a group by 1 order by 2;" },
	{ "mujs", use_mujs,
	  "var n = {}; function f(a, b, k) { for (k %= 20; k--;) n[a] = (n[b] || 0) + k; }",
	  "f('%s', '%s', %ld);\n", "" },
};

int main(int argc, char **argv)
{
	unsigned int hash = 0;

	for (size_t i = 0; i < sizeof(libraries) / sizeof(*libraries); i++) {
		if (strcmp(argv[1], libraries[i].name))
			continue;
		make_text(libraries[i].head, libraries[i].format, libraries[i].tail);
		for (int round = atoi(argv[2]); round; round--) {
			libraries[i].use();
			/* A conversion needs some samples in code that has debug info. */
			for (size_t at = 0; at < size; at += 3)
				hash = hash * 31 + text[at];
		}
		printf("%u\n", hash);
		return 0;
	}
	return 1;
}
