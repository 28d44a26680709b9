int two(int a, int b);
void f(int a, float4 v) {
    a = /* ERROR undeclared name 'b' */ b + b * 2;
    a = /* ERROR undeclared function 'nope' */ nope(a).x;
    a = /* ERROR takes 2 arguments, not 1 */ two(a);
    a = two(a, /* ERROR cannot convert 'float4' to 'int' */ v);
    a = /* ERROR takes 1 argument, not 0 */ get_global_id();
    a = /* ERROR ambiguous */ min(a, 1u);
    a = /* ERROR no form of 'cross' takes (float2, float2) */ cross(v.xy, v.xy);
    a = /* ERROR no form of 'as_int' */ as_int(v);
    a = /* ERROR can only be called */ two;
    /* ERROR cannot call */ a();
}

struct s { int a; };
void f(struct s s, struct s *p, float2 v, int4 i, float4 w) {
    s./* ERROR no member named 'b' in 'struct s' */ b = 1;
    p /* ERROR use '->' */ .a = s /* ERROR needs a pointer */ ->a;
    v./* ERROR has no component 'z' */ z = w./* ERROR has no component */ xg;
    v.xx /* ERROR repeats a component */ = v;
    w = w /* ERROR differ */ + i;
    w = w /* ERROR outranks */ * 2.0;
    w = /* ERROR use convert_float4 */ (float4)i;
    w = /* ERROR needs 4 components, not 3 */ (float4)(v, 1);
    /* ERROR address of a vector's component */ &w.x;
    if (/* ERROR must be a scalar */ i) s /* ERROR cannot apply '+' */ + 1;
}

void f(const int a, constant int *c, global const int *r, global int *g, local int *l) {
    a /* ERROR read-only */ = 1;
    c[0] /* ERROR read-only */ += 1;
    r[0] /* ERROR read-only */ ++;
    a + 1 /* ERROR cannot assign */ = 2;
    g = /* ERROR address spaces differ */ l;
    g = /* ERROR address spaces differ */ (global int *)c;
    g /* ERROR cannot apply '==' */ == l;
    /* ERROR no form of 'vstore2' */ vstore2((int2)(0), 0, c);
    /* ERROR not a pointer */ *a;
    g[/* ERROR must be an integer */ 1.0f];
}

kernel void f(read_only image2d_t in) { /* ERROR no form of 'write_imagef' */ write_imagef(in, (int2)(0), (float4)(0)); }
