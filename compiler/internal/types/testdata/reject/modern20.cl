void f(int *any, constant int *c, global int *g, global atomic_int *a) {
    any = /* ERROR address spaces differ */ c;
    g = /* ERROR address spaces differ */ any;
    *a /* ERROR atomic_store */ = /* ERROR atomic_load */ a[1];
}
