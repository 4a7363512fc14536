import { userInfo } from 'node:os';
import type { Env } from '../base/home.ts';
import { findProgram } from './process.ts';

const HEADING = 'Dev Triangle';
const APPLE_SCRIPT = 'on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run';
const TOAST = [
  '$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]',
  "$toast = $manager::GetTemplateContent('ToastText02')",
  "$lines = $toast.GetElementsByTagName('text')",
  `[void]$lines.Item(0).AppendChild($toast.CreateTextNode('${HEADING}'))`,
  '[void]$lines.Item(1).AppendChild($toast.CreateTextNode($env:DEV_TRIANGLE_TEXT))',
  // Windows shows a toast only for a program that it knows, so PowerShell's name stands in for ours.
  "$sender = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe'",
  '$manager::CreateToastNotifier($sender).Show([Windows.UI.Notifications.ToastNotification]::new($toast))',
].join('; ');

/** Whether somebody could see a notification from a process with this environment. */
export async function hasDesktop(env: Env, platform = process.platform): Promise<boolean> {
  if (platform !== 'darwin' && platform !== 'win32') {
    return Boolean(env.DBUS_SESSION_BUS_ADDRESS && (await findProgram('notify-send', env)));
  }
  // No variable leads to these desktops. One belongs to its account, and not to a run with a scratch home, such as a test.
  const home = platform === 'win32' ? env.USERPROFILE : env.HOME;
  return home === userInfo().homedir && !env.SSH_CONNECTION && !env.CI;
}

/** The program that shows `text`, and the variables that it needs. The text is never part of a script. */
export function desktopCommand(text: string, platform = process.platform): { words: string[]; env?: Env } {
  if (platform === 'darwin') return { words: ['osascript', '-e', APPLE_SCRIPT, HEADING, text] };
  if (platform === 'win32') {
    return { words: ['powershell.exe', '-NoProfile', '-Command', TOAST], env: { DEV_TRIANGLE_TEXT: text } };
  }
  // notify-send reads backslashes as escapes, and the desktop reads markup.
  const plain = text.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return { words: ['notify-send', `--app-name=${HEADING}`, '--', HEADING, plain] };
}
