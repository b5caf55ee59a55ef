// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/input/input-list.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "util/sprofgen/base/line-reader.h"
#include "util/sprofgen/base/message.h"

void sp_input_files__add(struct sp_input_files *files, const char *path, u64 weight)
{
	sp_vec__push(files, { .path = sp_strdup(path), .weight = weight });
}

void sp_input_files__exit(struct sp_input_files *files)
{
	sp_vec__for_each(file, files)
		free(file->path);
	sp_vec__free(files);
}

const char *sp_parse_weighted_path(const char *text, u64 *weight)
{
	if (!sp_parse_number(&text, 10, weight) || !*weight)
		return NULL;
	text += strspn(text, " \t");
	if (*text++ != ',')
		return NULL;
	text += strspn(text, " \t");
	return *text ? text : NULL;
}

static bool input_exists(const char *path)
{
	return !strcmp(path, "-") || !access(path, F_OK);
}

/*
 * Parses the CSV field at *@text, and advances *@text past its @separator, or sets it to NULL
 * after the last field. File managers quote with ' instead of ". The caller frees the result.
 */
static char *parse_field(const char **text, char separator)
{
	const char *blanks = separator == '\t' ? " " : " \t";
	const char *start = *text + strspn(*text, blanks), *c = start, *end;
	struct sp_buffer field = {};

	if (*start == '"' || *start == '\'') {
		for (c++; *c && (*c != *start || c[1] == *start); c++) {
			if (*c == *start)
				c++;
			sp_vec__push(&field, *c);
		}
		if (*c) {
			c++;
		} else {
			/* A quote that is never closed is part of the field. */
			field.nr = 0;
			c = start;
		}
	}
	end = strchrnul(c, separator);
	*text = *end ? end + 1 : NULL;
	while (end > c && strchr(blanks, end[-1]))
		end--;
	sp_buffer__append(&field, c, end - c);
	sp_vec__push(&field, 0);
	return (char *)field.v;
}

/**
 * struct csv_row - a line of an input list, as a spreadsheet saves it
 * @fields: its first fields that are not empty
 * @nr_fields: the number of fields that are not empty
 */
struct csv_row {
	char *fields[2];
	size_t nr_fields;
};

static void free_row(struct csv_row *row)
{
	free(row->fields[0]);
	free(row->fields[1]);
}

static struct csv_row parse_row(const char *line, char separator)
{
	struct csv_row row = {};

	while (line) {
		char *field = parse_field(&line, separator);

		if (*field && row.nr_fields++ < ARRAY_SIZE(row.fields))
			row.fields[row.nr_fields - 1] = field;
		else
			free(field);
	}
	return row;
}

/* Accepts a positive integer, which a spreadsheet may have formatted as "2.0" or "2,00". */
static bool parse_weight(const char *text, u64 *weight)
{
	if (!sp_parse_number(&text, 10, weight) || !*weight)
		return false;
	/* "2.000" can also mean two thousand. */
	if (*text && strchr(".,", *text) && strlen(text + 1) != 3)
		text += 1 + strspn(text + 1, "0");
	return !*text;
}

/**
 * struct line_match - the interpretations of a line that name an existing file
 * @file: the first of them
 * @is_ambiguous: another one has a different path or weight
 * @missing_path: the path of the most specific interpretation whose file does not exist
 */
struct line_match {
	struct sp_input_file file;
	bool is_ambiguous;
	char *missing_path;
};

static void try_path(struct line_match *match, const char *path, u64 weight)
{
	if (!input_exists(path)) {
		if (!match->missing_path || strlen(path) < strlen(match->missing_path)) {
			free(match->missing_path);
			match->missing_path = sp_strdup(path);
		}
	} else if (!match->file.path) {
		match->file = (struct sp_input_file){ .path = sp_strdup(path), .weight = weight };
	} else if (weight != match->file.weight || strcmp(path, match->file.path)) {
		match->is_ambiguous = true;
	}
}

/* Tries @text as PATH and as WEIGHT,PATH, in which PATH may contain any character. */
static void try_plain_text(struct line_match *match, const char *text)
{
	u64 weight;
	const char *path = sp_parse_weighted_path(text, &weight);

	try_path(match, text, 1);
	if (path)
		try_path(match, path, weight);
}

static bool is_column_title(const char *field)
{
	static const char *const titles[] = { "file", "filename", "input", "path", "weight" };

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		if (!strcasecmp(field, titles[i]))
			return true;
	}
	return false;
}

/* Returns whether @line has no data: it is an empty row, a header, or Excel's "sep=" line. */
static bool try_csv_row(struct line_match *match, const char *line, char separator)
{
	struct csv_row row = parse_row(line, separator);
	bool has_no_data = row.nr_fields <= ARRAY_SIZE(row.fields);
	u64 weight;

	for (size_t i = 0; has_no_data && i < row.nr_fields; i++)
		has_no_data = is_column_title(row.fields[i]) || !strcmp(row.fields[i], "sep=");
	if (row.nr_fields == 1)
		try_plain_text(match, row.fields[0]);
	else if (row.nr_fields == 2 && parse_weight(row.fields[0], &weight))
		try_path(match, row.fields[1], weight);
	free_row(&row);
	return has_no_data;
}

static void add_line(struct sp_input_files *files, struct sp_line_reader *reader, const char *line)
{
	struct line_match match = {};
	bool has_no_data = false;

	try_plain_text(&match, line);
	for (const char *separator = ",;\t"; *separator && !match.file.path; separator++)
		has_no_data |= try_csv_row(&match, line, *separator);

	if (match.is_ambiguous)
		sp_line_reader__fail(
			reader,
			"'%s' is a file, and also a weight and a file. Write the name with ./ nr_earlier_files it",
			line);
	else if (match.file.path)
		sp_input_files__add(files, match.file.path, match.file.weight);
	else if (!has_no_data)
		sp_line_reader__fail(
			reader,
			"cannot find '%s'. Each line is FILE or WEIGHT,FILE, with an integer of at least 1, and a path relative to the current directory",
			match.missing_path);
	free(match.file.path);
	free(match.missing_path);
}

int sp_input_files__read_list(struct sp_input_files *files, const char *path)
{
	size_t nr_earlier_files = files->nr;
	struct sp_line_reader reader;
	const char *line;

	sp_line_reader__open(&reader, path);
	while ((line = sp_line_reader__read_line(&reader)))
		add_line(files, &reader, line);
	if (!sp_line_reader__close(&reader) && files->nr == nr_earlier_files)
		return sp_error(-ENODATA, "%s lists no inputs. Write one on each line", path);
	return reader.err;
}
