package gpushim;

/** The argument for a {@code sampler_t}. {@link Device#newSampler} makes one. */
public final class Sampler extends Handle {
  /** What a coordinate outside the image gives. REPEAT and MIRRORED_REPEAT need normalised coordinates. */
  public enum Addressing {
    CLAMP_TO_EDGE,
    CLAMP,
    REPEAT,
    MIRRORED_REPEAT,
    NONE;

    final int code = Header.constant("ADDRESSING_" + name());
  }

  public enum Filter {
    NEAREST,
    LINEAR;

    final int code = Header.constant("FILTER_" + name());
  }

  Sampler(long address) {
    super(address);
  }
}
