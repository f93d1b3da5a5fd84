package gpushim;

import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Owns one reference to a library object. It is released by {@link #close}, or after garbage collection. */
public abstract class Handle implements AutoCloseable {
  static final Cleaner CLEANER = Cleaner.create();
  private static final Set<State> LIVE = ConcurrentHashMap.newKeySet();

  /**
   * Counts the native calls that are using the object, so that a close on another thread cannot free it during one. The
   * sign bit of {@code calls} says that the handle is closed. The object is released once it is closed and the count is
   * 0, by whichever of {@link #run} and {@link #leave} comes last.
   */
  static final class State extends WeakReference<Handle> implements Runnable {
    private static final int CLOSED = Integer.MIN_VALUE;

    private final long address;
    private final AtomicInteger calls = new AtomicInteger();

    State(Handle handle, long address) {
      super(handle);
      this.address = address;
    }

    /** Returns false if the handle is closed. */
    boolean enter() {
      for (int before = calls.get(); before >= 0; before = calls.get()) {
        if (calls.compareAndSet(before, before + 1)) return true;
      }
      return false;
    }

    void leave() {
      if (calls.decrementAndGet() == CLOSED) release();
    }

    /** Closes the handle. The cleaner calls this. */
    @Override
    public synchronized void run() {
      if (calls.getAndUpdate(before -> before | CLOSED) == 0) release();
    }

    private void release() {
      NativeFunction.RELEASE.invoke(address);
      LIVE.remove(this);
    }
  }

  final State state;
  private final Cleaner.Cleanable cleanable;

  Handle(long address) {
    state = new State(this, address);
    LIVE.add(state);
    cleanable = CLEANER.register(this, state);
  }

  /** Releases at once the handles that were garbage collected, without waiting for the cleaner's thread. */
  static void releaseCollected() {
    for (State state : LIVE) {
      if (state.refersTo(null)) state.run();
    }
  }

  /** The C API's handle, for native or generated code. It is valid while this stays open and reachable. */
  public final long address() {
    return state.address;
  }

  @Override
  public final void close() {
    cleanable.clean();
  }
}
