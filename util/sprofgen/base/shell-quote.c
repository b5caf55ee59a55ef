// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/shell-quote.h"

#include <linux/string.h>
#include <unistd.h>

#include "util/sprofgen/base/buffer.h"

#define UNQUOTED_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

char *sp_shell_quote(const char *word)
{
	struct sp_buffer quoted = {};

	if (*word && !word[strspn(word, UNQUOTED_CHARACTERS)])
		return sp_strdup(word);
	sp_buffer__append_str(&quoted, "'");
	for (const u8 *c = (const u8 *)word; *c; c++) {
		/* Messages never contain raw control characters, so write those as $'\ooo'. */
		if (*c < ' ' || *c == 0x7f)
			sp_buffer__printf(&quoted, "'$'\\%03o''", *c);
		else if (*c == '\'')
			sp_buffer__append_str(&quoted, "'\\''");
		else
			sp_vec__push(&quoted, *c);
	}
	sp_buffer__append(&quoted, "'", sizeof("'"));
	return (char *)quoted.v;
}

char *sp_shell_quote_path(const char *path)
{
	char *directory, *absolute, *quoted;

	if (!strcmp(path, "-"))
		return sp_strdup("FILE");
	directory = *path == '/' ? NULL : getcwd(NULL, 0);
	if (!directory)
		return sp_shell_quote(path);
	if (strstarts(path, "./"))
		path += strlen("./");
	absolute = sp_asprintf("%s/%s", strcmp(directory, "/") ? directory : "", path);
	quoted = sp_shell_quote(absolute);
	free(absolute);
	free(directory);
	return quoted;
}
