import { git } from '../../../system/git.ts';
import { isSetTo } from '../../../system/git-config.ts';
import { checkoutBehind } from '../../../workspaces/mirror-checkout.ts';
import { OFF_SWITCH } from './find.ts';

const DECLARATIONS = [
  ...['.husky', '.githooks'].flatMap((folder) => [`${folder}/pre-commit`, `${folder}/commit-msg`]),
  ...['.pre-commit-config.yaml', 'lefthook.yml', 'lefthook.yaml', '.lefthook.yml', '.simple-git-hooks.json'],
];

/** For a mirror in which no hook was found. Its members' commits go through the repository's, so ours must too. */
export async function whyHooksAreMissing(mirror: string, tip: string): Promise<string | undefined> {
  const [declared] = (await git(mirror, ['ls-tree', '--name-only', tip, '--', ...DECLARATIONS])).split('\n');
  if (!declared || (await isSetTo(mirror, OFF_SWITCH, false))) return undefined;
  const checkout = await checkoutBehind(mirror);
  const mend = checkout === mirror ? 'Give its --repo a checkout in which they are' : `Install them in ${checkout}`;
  const without = `run \`git -C ${mirror} config ${OFF_SWITCH} false\` there to land without them`;
  return `The repository has commit hooks (${declared}) that are not installed for this runner. ${mend}, or ${without}.`;
}
