void f(int a) {
    a = /* ERROR expected ';' after the expression */ 1
    a = 2;
}

void f(void) {
    int /* ERROR expected ';' after the declaration */ a
    int b;
}

struct s { int a; /* ERROR expected ';' */ }
void f(void) {}

struct s { int a; /* ERROR expected ';' */ }
kernel void f(void) {}

kernel void f(void) /* ERROR has no matching '}' */ { if (1) { }

void f(void) {
void /* ERROR is a '}' missing */ g(void) {}

kernel void f(global /* ERROR unknown type name 'flaot' */ flaot *p) {}

void f(void) { /* ERROR unknown type name 'real' */ real x = 1; }

void f(int a) { a = (a + 1 /* ERROR expected ')', found ';' */ ; }

void f(int a) { a = a /* ERROR stray "@" */ @ 1; }

void f(int a) { a = /* ERROR expected an expression */ ; }

struct s { int a /* ERROR no bit-fields */ : 3; };

unsigned /* ERROR cannot be combined */ float f(void);

void f(void) { int a __attribute__((/* ERROR not supported */ cleanup(g))); }

void f(void) { /* ERROR invalid number */ 09; /* ERROR invalid number */ 1.0q; /* ERROR invalid number */ 1f; /* ERROR 64 bits */ 99999999999999999999; }
