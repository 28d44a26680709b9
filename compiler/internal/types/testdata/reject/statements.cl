int f(int a) {
    /* ERROR not in a loop or switch */ break;
    /* ERROR not in a switch */ case 1:;
    switch (a) { case 1 ... 3: /* ERROR duplicate case value 2 */ case 2: default: /* ERROR already has a default */ default: /* ERROR not in a loop */ continue; }
    switch (/* ERROR needs an integer */ 1.0f) { case /* ERROR integer constant */ a:; }
    goto /* ERROR undeclared label 'nowhere' */ nowhere;
    goto /* ERROR into a statement expression */ inside;
    a = ({ inside: 1; });
here: /* ERROR redefinition of the label */ here:
    /* ERROR must return 'int' */ return;
}
void g(void) { /* ERROR void function */ return 1; }
