// On its own, since only small programs of PoCL are kept in the cache.
kernel void divide(global int* values, int divisor) { values[get_global_id(0)] /= divisor; }
