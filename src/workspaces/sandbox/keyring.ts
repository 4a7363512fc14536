import type { Env } from '../../base/home.ts';
import type { Program } from '../../system/detached.ts';

/** Where the filtered bus appears inside. */
export const KEYRING_BUS = '/run/dev-triangle-keyring';

/**
 * The socket is named from its own folder, since its whole path may be longer than a socket's can be. The filter stays
 * in the run's process group, and so is ended with it.
 */
const WITH_FILTER = `cd "$1" && rm -f bus || exit 126
"$2" "$3" bus --filter --talk=org.freedesktop.secrets < /dev/null > /dev/null &
until [ -S bus ]; do kill -0 $! || exit 126; sleep 0.02; done
shift 3; exec "$@"`;

/** The session bus reaches the keyring, but also services that start any command outside. */
export function sessionBusOf(env: Env): string | undefined {
  return env.DBUS_SESSION_BUS_ADDRESS?.startsWith('unix:') ? env.DBUS_SESSION_BUS_ADDRESS : undefined;
}

/** Starts xdg-dbus-proxy, which lets only calls to the keyring through, with its socket in `folder`. */
export function withKeyring<P extends Program>(program: P, filter: { proxy: string; bus: string; folder: string }): P {
  return {
    ...program,
    command: '/bin/sh',
    args: ['-c', WITH_FILTER, 'sh', filter.folder, filter.proxy, filter.bus, program.command, ...program.args],
    env: { ...program.env, DBUS_SESSION_BUS_ADDRESS: `unix:path=${KEYRING_BUS}/bus` },
  };
}
