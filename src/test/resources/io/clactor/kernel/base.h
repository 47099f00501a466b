#define BASE 21
