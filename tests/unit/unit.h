/* cmocka, with the headers that it needs before it. */
#ifndef SB_UNIT_H
#define SB_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#endif
