void f(int a, int /* ERROR redefinition of 'a' */ a) { int b, /* ERROR redefinition of 'b' */ b; }
void g(int a) { int /* ERROR redefinition of 'a' */ a; }
void /* ERROR redefinition of 'g' */ g(int a) {}
float /* ERROR conflicting types */ g(int a);

typedef int t; typedef float /* ERROR redefinition of 't' */ t;
struct s { int a, /* ERROR duplicate member 'a' */ a; };
struct /* ERROR redefinition of 'struct s' */ s { int b; };
union /* ERROR not a union */ s *p(void);
struct r { struct r /* ERROR cannot have the type */ self; };
enum { one, /* ERROR redefinition of 'one' */ one };

int even(int n);
int odd(int n) { return /* ERROR recursive call to 'even' */ even(n - 1); }
int even(int n) { return odd(n - 1) + odd(n); }
int self(int n) { return /* ERROR recursive call to 'self' */ self(n); }

int /* ERROR constant address space */ counter;
constant int /* ERROR needs an initialiser */ blank;
constant int id = /* ERROR must be constant */ get_global_id(0);
void f(int n) {
    global int /* ERROR cannot be in the global */ g;
    local int /* ERROR must be declared in a kernel */ l;
    int a[/* ERROR must be an integer constant */ n], b[/* ERROR negative */ -1], c[/* ERROR undeclared name 'm' */ m];
    struct unknown /* ERROR incomplete type */ u;
    int (/* ERROR does not allow a pointer */ *call)(void);
    a[0] = b[0] + c[0] + u.x;
}

kernel int /* ERROR must return void */ f(int * /* ERROR must point to global */ p, bool /* ERROR cannot have the type 'bool' */ b) {}
kernel __attribute__((/* ERROR takes 3 arguments, not 1 */ reqd_work_group_size(8))) void g(void) {}
/* ERROR static assertion failed: too small */ _Static_assert(sizeof(int) == 8, "too small");

struct s { int a; };
void f(void) {
    struct s a = { ./* ERROR no member named 'b' */ b = 1 }, b = /* ERROR cannot convert 'int' to 'struct s' */ 1;
    int c[2] = { [/* ERROR outside */ 2] = 1 }, d[2] = /* ERROR must be in braces */ 1;
}

kernel void k(int n) {
    local int top[4];
    if (n) {
        local int /* ERROR outermost block of its kernel */ inner[4];
        constant int /* ERROR outermost block of a kernel */ table[1] = {1};
    }
    for (local int /* ERROR outermost block of its kernel */ i;;) {}
    local event_t /* ERROR must be private */ copied;
    sampler_t samplers/* ERROR cannot have elements */[2];
}
void f(void) { constant int /* ERROR outermost block of a kernel */ one = 1; register int /* ERROR remove the word */ r; }

typedef size_t count;
typedef struct { struct { bool flags[2]; } inner; } settings;
kernel void k(count /* ERROR 'size_t', whose size */ n, settings /* ERROR 'bool', whose size */ s, global size_t *fine) {}

static kernel void /* ERROR cannot be static */ k(void) {}
int /* ERROR cannot be called 'main' */ main(void) { return 0; }
void /* ERROR variable number of arguments */ f(int n, ...) {}
global int /* ERROR cannot have an address space */ g(void) { return 0; }
__attribute__((reqd_work_group_size(1, 1, 1))) void /* ERROR only a kernel */ h(void) {}

enum later;
void f(float x) { enum later /* ERROR incomplete type */ e; x = /* ERROR compare it with 0 */ x ? 1 : 2; }
struct s { int open[]; int /* ERROR follow an array without a size */ after; };
int n(void) { return /* ERROR cannot apply sizeof */ sizeof(void); }

kernel void k(int n) { local sampler_t /* ERROR cannot be local or global */ s; /* ERROR no form of 'atomic_add' */ atomic_add(&n, 1); }
