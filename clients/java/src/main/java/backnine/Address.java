package backnine;

import java.util.Locale;
import java.util.regex.Pattern;

/** Where a server listens, and whether it speaks TLS. */
record Address(String host, int port, boolean secure) {
  // java.net.URI takes no underscore in a host, which containers' names often have.
  private static final Pattern FORM =
      Pattern.compile("(?:(https?)://)?(\\[[0-9a-f:.]+]|[\\w.-]+)(?::(\\d{1,5}))?/*");

  static Address parse(String server, boolean wantsTls) {
    var parts = FORM.matcher(server.strip().toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw invalid(server);
    }
    boolean bare = parts.group(1) == null;
    boolean https = "https".equals(parts.group(1));
    int usual = bare ? 50051 : https ? 443 : 80;
    int port = parts.group(3) == null ? usual : Integer.parseInt(parts.group(3));
    if (port == 0 || port > 65535) {
      throw invalid(server);
    }
    if (wantsTls && !bare && !https) {
      throw new IllegalArgumentException(
          "certificates to trust are set, but server \"" + server + "\" is plain; write https://");
    }
    return new Address(parts.group(2), port, https || wantsTls);
  }

  private static IllegalArgumentException invalid(String server) {
    return new IllegalArgumentException(
        "server \""
            + server
            + "\" is not an address; write http://host:port, https://host:port or host:port");
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
