// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/report/progress.h"

#include <linux/kernel.h>
#include <stdio.h>
#include <unistd.h>

#include "ui/progress.h"
#include "util/debug.h"

static void update_bar(struct ui_progress *progress)
{
	static const char bar[] = "################################";
	int width = sizeof(bar) - 1;
	double fraction = min((double)progress->curr / (progress->total ?: 1), 1.0);

	/* Ignore the progress of flushing the session's event queue, which takes no time. */
	if (progress->size)
		fprintf(stderr, "\rReading [%-*.*s] %3.0f%%", width, (int)(fraction * width), bar,
			100 * fraction);
}

static void clear_bar(void)
{
	fputs("\r\033[K", stderr);
}

void sp_progress__install(void)
{
	static struct ui_progress_ops ops = { .init = update_bar,
					      .update = update_bar,
					      .finish = clear_bar };

	if (!quiet && isatty(STDERR_FILENO))
		ui_progress__ops = &ops;
}
