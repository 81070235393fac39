package backnine;

import java.lang.System.Logger.Level;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.HashSet;
import java.util.Set;

/**
 * Ctrl-C for running bots: the first lets them finish their matches, and the second quits.
 *
 * <p>A shutdown hook cannot do this, since the JVM ignores a second Ctrl-C while one runs. {@code
 * sun.misc.Signal} is reached by reflection, since naming it is a warning that cannot be silenced.
 */
final class CtrlC {
  private static final Set<Runnable> drains = new HashSet<>();
  // The handler that ours replaced, or null while ours is not installed.
  private static Object previous;

  private CtrlC() {}

  static synchronized void add(Runnable drain) {
    drains.add(drain);
    if (drains.size() == 1) {
      previous = install(null);
    }
  }

  static synchronized void remove(Runnable drain) {
    if (drains.remove(drain) && drains.isEmpty()) {
      restore();
    }
  }

  private static synchronized void pressed() {
    restore();
    Connection.LOG.log(Level.WARNING, "finishing the bot's matches; Ctrl-C again quits");
    drains.forEach(Runnable::run);
  }

  private static void restore() {
    if (previous != null) {
      install(previous);
      previous = null;
    }
  }

  /** Installs a handler, or with null ours, and gives the one that it replaced. */
  private static Object install(Object handler) {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> type = Class.forName("sun.misc.SignalHandler");
      var pressed =
          MethodHandles.lookup()
              .findStatic(CtrlC.class, "pressed", MethodType.methodType(void.class));
      Object chosen =
          handler != null
              ? handler
              : MethodHandleProxies.asInterfaceInstance(
                  type, MethodHandles.dropArguments(pressed, 0, signal));
      Object interrupt = signal.getConstructor(String.class).newInstance("INT");
      return signal.getMethod("handle", signal, type).invoke(null, interrupt, chosen);
    } catch (ReflectiveOperationException refused) {
      // As under -Xrs. Ctrl-C then keeps its usual effect.
      Connection.LOG.log(Level.DEBUG, "Ctrl-C will not drain the bot", refused);
      return null;
    }
  }
}
