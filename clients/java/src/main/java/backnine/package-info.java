/**
 * Plays Golf card games on a Backnine server. An app starts at {@link backnine.Backnine}, and a bot
 * at {@link backnine.RemoteBot}. The messages are those of the protocol, in {@code backnine.v1}.
 *
 * <p>Calls block, retry by themselves and throw {@link backnine.BacknineException}. An interrupt
 * ends one with a {@link java.util.concurrent.CancellationException}, and leaves the flag set.
 */
package backnine;
