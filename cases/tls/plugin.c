/* The library that tls_models loads: a variable in each model that a library can use. */
#define MODEL(name) __attribute__((tls_model(name)))

__thread long global_dynamic MODEL("global-dynamic") = 1;
static __thread long local_dynamic MODEL("local-dynamic") = 2;
__thread long initial_exec MODEL("initial-exec") = 3;

long *global_dynamic_address(void)
{
    return &global_dynamic;
}

long *local_dynamic_address(void)
{
    return &local_dynamic;
}

long *initial_exec_address(void)
{
    return &initial_exec;
}
