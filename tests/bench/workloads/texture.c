// SPDX-License-Identifier: GPL-2.0
/* Makes, resizes and compresses a texture with stb (Debian: libstb-dev). usage: texture ROUNDS */
#include <stdio.h>
#include <string.h>
#define STB_DXT_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_dxt.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_perlin.h>

static unsigned char small[64 * 64 * 4], large[144 * 144 * 4];

int main(int argc, char **argv)
{
	unsigned char block[16];
	unsigned long total = 0;

	for (int round = atoi(argv[1]); round; round--) {
		for (int i = 0; i < sizeof(small); i++)
			small[i] = 128 + 100 * stb_perlin_noise3(i % 256 / 40.f, i / 2560.f,
								 i % 4 + round % 4 / 3.f, 0, 0, 0);
		stbir_resize_uint8_srgb(small, 64, 64, 0, large, 144, 144, 0, 4, 3, 0);
		for (int i = 0; i < sizeof(large); i += 64) {
			stb_compress_dxt_block(block, large + i, 1, STB_DXT_HIGHQUAL);
			total += block[9];
		}
	}
	printf("%lu\n", total);
}
