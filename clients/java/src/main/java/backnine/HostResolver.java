package backnine;

import io.grpc.EquivalentAddressGroup;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.grpc.Status;
import io.grpc.StatusOr;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.stream.Stream;

/** Looks up a host with an underscore, as containers' names have. gRPC's resolver refuses one. */
final class HostResolver extends NameResolver {
  private static final String SCHEME = "backnine-host";

  static {
    NameResolverRegistry.getDefaultRegistry().register(new Provider());
  }

  private final Address address;
  private final Args args;
  private Listener2 listener;

  private HostResolver(Address address, Args args) {
    this.address = address;
    this.args = args;
  }

  /** An address as gRPC takes it: a URI, whose path may hold no bracket. */
  static String target(Address address) {
    String scheme = address.host().contains("_") ? SCHEME : "dns";
    return scheme + ":///" + address.toString().replace("[", "%5B").replace("]", "%5D");
  }

  @Override
  public String getServiceAuthority() {
    return address.toString();
  }

  @Override
  public void start(Listener2 listener) {
    this.listener = listener;
    refresh();
  }

  @Override
  public void refresh() {
    args.getOffloadExecutor().execute(this::resolve);
  }

  private void resolve() {
    try {
      var found =
          Stream.of(InetAddress.getAllByName(address.host()))
              .map(each -> new EquivalentAddressGroup(new InetSocketAddress(each, address.port())));
      var result = ResolutionResult.newBuilder();
      listener.onResult(result.setAddressesOrError(StatusOr.fromValue(found.toList())).build());
    } catch (UnknownHostException cause) {
      listener.onError(Status.UNAVAILABLE.withDescription("cannot resolve " + address.host()));
    }
  }

  @Override
  public void shutdown() {}

  private static final class Provider extends NameResolverProvider {
    @Override
    public NameResolver newNameResolver(URI target, Args args) {
      return SCHEME.equals(target.getScheme())
          ? new HostResolver(Address.parse(target.getPath().substring(1), false), args)
          : null;
    }

    @Override
    public String getDefaultScheme() {
      return SCHEME;
    }

    @Override
    protected boolean isAvailable() {
      return true;
    }

    /** The lowest, so that it never becomes the default of other channels. */
    @Override
    protected int priority() {
      return 0;
    }
  }
}
