/* A library with a driver's file name and none of its functions. It depends on the interposer, which has them. With it
 * a program starts even if the dynamic linker would not find the driver. */
void gpushim_interposer(void);

/* Without a reference, the linker would drop the dependency. */
void (*gpushim_stand_in_dependency)(void) = gpushim_interposer;
