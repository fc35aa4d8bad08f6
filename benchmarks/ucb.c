/* UCB in a plain C loop, doing a comparison's work: every arm's reward is drawn in every round,
   ties are broken at random, and both regrets are kept. lockstep.py builds and runs it. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ARMS = 10 };
static const double MEANS[ARMS] = {0.1, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01};
static uint64_t state = 1;

static double uniform(void) { /* a 64-bit linear congruential step, mixed as in SplitMix64 */
    uint64_t z = state = state * 6364136223846793005u + 1442695040888963407u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    return (z >> 11) * 0x1p-53;
}

int main(int count, char **arguments) {
    if (count != 3) return 2;
    int runs = atoi(arguments[1]), horizon = atoi(arguments[2]);
    double pseudo = 0, realised = 0;
    for (int run = 0; run < runs; run++) {
        double pulls[ARMS] = {0}, sums[ARMS] = {0}, means[ARMS] = {0}, totals[ARMS] = {0};
        double offered[ARMS], best_total = 0;
        for (int t = 1; t <= horizon; t++) {
            int arm = t - 1;
            if (t > ARMS) {
                int tied[ARMS], ties = 0;
                double top = -1, width = 2 * log(t);
                for (int i = 0; i < ARMS; i++) {
                    double index = means[i] + sqrt(width / pulls[i]);
                    if (index > top) top = index, ties = 0;
                    if (index == top) tied[ties++] = i;
                }
                arm = tied[(int)(uniform() * ties)];
            }
            for (int i = 0; i < ARMS; i++) totals[i] += offered[i] = uniform() < MEANS[i];
            means[arm] = (sums[arm] += offered[arm]) / ++pulls[arm];
        }
        for (int i = 0; i < ARMS; i++) {
            pseudo += (MEANS[0] - MEANS[i]) * pulls[i];
            realised -= sums[i];
            best_total = fmax(best_total, totals[i]);
        }
        realised += best_total;
    }
    printf("%f %f\n", pseudo / runs, realised / runs);
    return 0;
}
