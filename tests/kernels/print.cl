kernel void print(int number) { printf("number %d\n", number); }
