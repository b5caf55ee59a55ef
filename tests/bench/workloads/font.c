// SPDX-License-Identifier: GPL-2.0
/* Draws glyphs with stb (Debian: libstb-dev, fonts-dejavu-core). usage: font ROUNDS */
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>
#include <stdio.h>

static unsigned char file[1 << 20];

int main(int argc, char **argv)
{
	FILE *stream = fopen("/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf", "rb");
	unsigned long total = 0;
	stbtt_fontinfo font;

	if (!stream || !fread(file, 1, sizeof(file), stream) || !stbtt_InitFont(&font, file, 0))
		return 1;
	for (int round = atoi(argv[1]); round; round--) {
		float scale = stbtt_ScaleForPixelHeight(&font, 12 + round % 4 * 12);

		for (int c = '!'; c < 0x180; c++) {
			int width, height;
			unsigned char *glyph = stbtt_GetCodepointBitmap(&font, scale, scale, c,
									&width, &height, 0, 0);

			total += glyph ? glyph[width * height / 2] : 0;
			total += stbtt_GetCodepointKernAdvance(&font, c, 'a' + round % 4);
			free(glyph);
		}
	}
	printf("%lu\n", total);
}
