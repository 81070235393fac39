package backnine;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;

/** Where a server listens, and whether it speaks TLS. */
record Address(String host, int port, boolean secure) {
  static Address parse(String server, boolean wantsTls) {
    String text = server.strip();
    boolean bare = !text.contains("://");
    URI parts;
    try {
      parts = new URI(bare ? "http://" + text : text);
    } catch (URISyntaxException cause) {
      throw invalid(server);
    }
    String scheme = String.valueOf(parts.getScheme()).toLowerCase(Locale.ROOT);
    boolean https = scheme.equals("https");
    if (parts.getHost() == null
        || parts.getUserInfo() != null
        || parts.getQuery() != null
        || !parts.getPath().matches("/*")
        || !(https || scheme.equals("http"))
        || parts.getPort() == 0
        || parts.getPort() > 65535) {
      throw invalid(server);
    }
    if (wantsTls && !bare && !https) {
      throw new IllegalArgumentException(
          "certificates to trust are set, but server \"" + server + "\" is plain; write https://");
    }
    int usual = bare ? 50051 : https ? 443 : 80;
    return new Address(
        parts.getHost(), parts.getPort() < 0 ? usual : parts.getPort(), https || wantsTls);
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
