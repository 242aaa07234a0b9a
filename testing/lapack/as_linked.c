/* The survey calls LAPACK through this library, whose dependencies are those of a linked program. */
typedef int nothing_else;
