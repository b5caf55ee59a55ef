// SPDX-License-Identifier: GPL-2.0
/* Encodes and decodes PNG and JPEG with stb (Debian: libstb-dev). usage: image ROUNDS */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#define SIDE 160

static unsigned char pixels[SIDE * SIDE * 3], file[sizeof(pixels) * 2];
static int size;

static void append(void *context, void *data, int more)
{
	memcpy(file + size, data, more);
	size += more;
}

static unsigned long decode(void)
{
	int width, height, channels;
	unsigned char *image = stbi_load_from_memory(file, size, &width, &height, &channels, 3);
	unsigned long sum = size + image[size % sizeof(pixels)];

	free(image);
	size = 0;
	return sum;
}

int main(int argc, char **argv)
{
	unsigned long random = 1, total = 0;

	for (int round = atoi(argv[1]); round; round--) {
		for (int i = 0; i < sizeof(pixels); i++) {
			random = random * 6364136223846793005UL + 1;
			pixels[i] = i / 3 % SIDE * (i / 3 / SIDE + round) / 64 + (random >> 62);
		}
		stbi_write_png_to_func(append, NULL, SIDE, SIDE, 3, pixels, 0);
		total += decode();
		stbi_write_jpg_to_func(append, NULL, SIDE, SIDE, 3, pixels, 90);
		total += decode();
	}
	printf("%lu\n", total);
}
