/* A runtime that does some arithmetic on the engine, which logs each task. */
#include "engine/eventlog.h"

static long count_primes(long limit)
{
	long count = 0;

	for (long n = 2; n < limit; n++) {
		long divisor = 2;

		while (divisor * divisor <= n && n % divisor)
			divisor++;
		count += divisor * divisor > n;
	}
	return count;
}

static long collatz_steps(long n)
{
	long steps = 0;

	for (; n != 1; steps++)
		n = n % 2 ? 3 * n + 1 : n / 2;
	return steps;
}

int main(int argc, char **argv)
{
	FILE *log = argc == 2 ? fopen(argv[1], "wb") : NULL;

	if (!log) {
		fputs("usage: demo LOG\n", stderr);
		return 2;
	}
	long primes = engine_run(log, "primes", count_primes, 100000);
	long steps = engine_run(log, "collatz", collatz_steps, 837799);

	printf("%ld primes, %ld steps\n", primes, steps);
	return fclose(log) != 0;
}
