#pragma once

// Lists of so many parameters, or of their names, for Fortran symbols: all that they take is an address.

#define GABBRO_5(X) X(p1), X(p2), X(p3), X(p4), X(p5)
#define GABBRO_6(X) GABBRO_5(X), X(p6)
#define GABBRO_7(X) GABBRO_6(X), X(p7)
#define GABBRO_8(X) GABBRO_7(X), X(p8)
#define GABBRO_9(X) GABBRO_8(X), X(p9)
#define GABBRO_10(X) GABBRO_9(X), X(p10)
#define GABBRO_11(X) GABBRO_10(X), X(p11)
#define GABBRO_12(X) GABBRO_11(X), X(p12)
#define GABBRO_13(X) GABBRO_12(X), X(p13)
#define GABBRO_14(X) GABBRO_13(X), X(p14)
#define GABBRO_15(X) GABBRO_14(X), X(p15)
#define GABBRO_16(X) GABBRO_15(X), X(p16)
#define GABBRO_17(X) GABBRO_16(X), X(p17)
#define GABBRO_PARAMETER(p) void* p
#define GABBRO_ARGUMENT(p) p
