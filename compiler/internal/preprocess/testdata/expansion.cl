// Each line must give the tokens that clang gives.
first_token
#define SELF (1 + SELF)
#define PING PONG + 1
#define PONG PING * 2
SELF PING PONG

#define ID(x) x
#define TWICE(f, x) f(f(x))
#define LATE ID
#define OPEN ID(
ID(ID(ID(3))) TWICE(ID, SELF) LATE(4) LATE + ID OPEN 5) ID(ID)(6) ID((a, b))
ID
/* between */
(7)
#define LEFT(a) a * RIGHT
#define RIGHT(a) LEFT(a)
LEFT(2)(9)
#define UNCLOSED ID(UNCLOSED
UNCLOSED)

#define NONE()
#define EMPTY
#define DEFER(m) m EMPTY
#define ONE() 1
NONE() NONE( ) DEFER(ONE)() ID(DEFER(ONE)()) ID() ID(EMPTY)

#define STR(x) #x
#define XSTR(x) STR(x)
STR(a  +   b) STR( "q\n" '"' '\\' ) STR() STR(a/**/b) STR(SELF) XSTR(SELF) XSTR(a EMPTY+EMPTY b) STR(a
b) XSTR(ID( x )ID(y) ID()z) STR(\n) XSTR(-ID(-))

#define CAT(a, b) a ## b
#define XCAT(a, b) CAT(a, b)
#define CAT3(a, b, c) a ## b ## c
#define JOINED fl ## oat ## 4
#define HASHES # ## #
CAT(x, 1) CAT(1, e) CAT(1e, +) CAT(<, <=) CAT(, y) CAT(y,) CAT(,) CAT(a b, c d) CAT(SE, LF) CAT(ONE, ) ()
CAT3(,,) CAT3(1,,) CAT3(,2,) CAT3(,,3) CAT3(1,,3) CAT3(., 5, f) JOINED XSTR(HASHES) XCAT(ONE(), ONE()) CAT(L, 'a')

#define LOG(format, ...) printf(format, ## __VA_ARGS__)
#define NAMED(format, rest...) printf(format, ## rest)
#define ALL(...) [__VA_ARGS__] #__VA_ARGS__
#define ONLY(...) f(0, ## __VA_ARGS__)
#define OPT(a, ...) g(a __VA_OPT__(, __VA_ARGS__)) a ## __VA_OPT__(x y) ## a #__VA_OPT__(a  b)
#define COUNT(...) PICK(__VA_ARGS__, 3, 2, 1)
#define PICK(a, b, c, n, ...) n
LOG("a") LOG("a",) LOG("a", 1, SELF) NAMED("b") NAMED("b", 2) ALL() ALL(1, (2, 3) ,4) ONLY() ONLY(1)
OPT(p) OPT(p,) OPT(p, EMPTY) OPT(p, 1, 2) COUNT(x) COUNT(x, y, z)

ID(first
#ifdef ID
   kept
#else
   dropped
#endif
)

#define COUNTED __COUNTER__
#define DOUBLED(x) x x
__LINE__ COUNTED COUNTED DOUBLED(__COUNTER__) __INCLUDE_LEVEL__ __OPENCL_C_VERSION__
#define HERE(x) __LINE__
HERE(
)
#line 500
__LINE__
#line 7 "other.cl"
__LINE__ __FILE__

#pragma push_macro("ONE")
#undef ONE
ONE()
#pragma pop_macro("ONE")
ONE()

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define PRAGMA(x) _Pragma(#x)
before PRAGMA(unroll 4) ID(_Pragma("nounroll")) after

spl\
iced "str\
ing" +\
+ // a comment \
that goes on
<: :> <% %> a+++++b 1..2 0x1p-3f 0xe+1 .5 a.b ... $dollar ??( ??) "??!" größe
%:define DIGRAPH 1
DIGRAPH
/* a
*/ # define AFTER_COMMENT 2
AFTER_COMMENT
#
