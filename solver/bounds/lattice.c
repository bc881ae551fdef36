#include "solver/bounds/lattice.h"

#include <math.h>

#define MAX_MULTIPLE 1e6 /* a finer step would add nothing to a bound */
#define FIT 1e-14        /* how far, relatively, a value may be from its multiple */
#define NOISE 1e-9       /* the relative rounding error allowed for in a long sum */

/* The smallest whole n for which n * ratio is whole, by continued fractions; 0 if too large. */
static double denominator(double ratio) {
    double previous = 0, current = 1, rest = ratio - floor(ratio);
    while (fabs(ratio * current - round(ratio * current)) > FIT * ratio * current) {
        if (rest * MAX_MULTIPLE < 1)
            return 0;
        double term = floor(1 / rest), next = term * current + previous;
        rest = 1 / rest - term;
        previous = current;
        current = next;
        if (current > MAX_MULTIPLE)
            return 0;
    }
    return current;
}

void ps_lattice_add(ps_lattice *lattice, double value) {
    if (value <= 0 || lattice->dense || value == lattice->largest)
        return;
    lattice->largest = ps_max(lattice->largest, value);
    if (lattice->step == 0) {
        lattice->step = value;
        return;
    }
    double parts = denominator(value / lattice->step);
    lattice->dense = parts == 0 || lattice->largest * parts > MAX_MULTIPLE * lattice->step;
    lattice->step = lattice->dense ? 0 : lattice->step / parts;
}

double ps_lattice_ceil(ps_lattice lattice, double value) {
    if (lattice.step == 0 || isinf(value))
        return value;
    double noise = NOISE * ps_max(fabs(value), lattice.largest);
    double rounded = ceil((value - noise) / lattice.step) * lattice.step;
    return ps_max(rounded, value);
}

double ps_lattice_floor(ps_lattice lattice, double value) {
    return -ps_lattice_ceil(lattice, -value);
}
