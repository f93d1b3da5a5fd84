/**
 * Runs kernels and array operations on whatever device is present. Start with {@link gpushim.Program#loadFile}.
 *
 * <p>Every method may be called from any thread. A failure throws {@link gpushim.GpushimException}. Handles may be
 * closed in any order, even while work uses them, and one that is dropped is released by the collector. Host data is a
 * primitive array, or the remaining elements of a direct buffer, whose position does not move. Sizes are in bytes.
 */
package gpushim;
