/* CRC-32, eight bytes at a time. */
#include "base/archive/zip.h"

#include <pthread.h>

static uint32_t table[8][256];

static void fill_table(void)
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		uint32_t crc = byte;

		for (int bit = 0; bit < 8; bit++)
			crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
		table[0][byte] = crc;
	}
	for (int row = 1; row < 8; row++)
		for (int byte = 0; byte < 256; byte++) {
			uint32_t above = table[row - 1][byte];

			table[row][byte] = (above >> 8) ^ table[0][above & 0xff];
		}
}

uint32_t zip_crc(uint32_t crc, const void *data, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const uint8_t *at = data;

	pthread_once(&once, fill_table);
	crc = ~crc;
	for (; size >= 8; size -= 8, at += 8)
		crc = table[7][at[0] ^ (crc & 0xff)] ^ table[6][at[1] ^ (crc >> 8 & 0xff)] ^
		      table[5][at[2] ^ (crc >> 16 & 0xff)] ^ table[4][at[3] ^ (crc >> 24)] ^
		      table[3][at[4]] ^ table[2][at[5]] ^ table[1][at[6]] ^ table[0][at[7]];
	for (; size > 0; size--, at++)
		crc = (crc >> 8) ^ table[0][*at ^ (crc & 0xff)];
	return ~crc;
}
