import { unescape as decode } from 'node:querystring';

/** By package manager. Variables that hold only a token are not here: a token can publish, so a suite has to name it. */
const MIRROR_VARIABLES = [
  /^(P?NPM|BUN)_CONFIG_(@[\w.-]+:)?REGISTRY$|^NPM_CONFIG_(USERCONFIG|CAFILE|DISTURL)$|^COREPACK_NPM_REGISTRY$/,
  /^YARN_(REGISTRY|NPM_REGISTRY_SERVER|UNSAFE_HTTP_WHITELIST|HTTPS_CA_FILE_PATH)$/,
  /^(PIP|UV)_((EXTRA_)?INDEX_URL|FIND_LINKS|NO_INDEX|CONFIG_FILE)$|^PIP_(TRUSTED_HOST|CERT)$/,
  /^UV_((DEFAULT_)?INDEX|INDEX_STRATEGY|INSECURE_HOST|NATIVE_TLS|PYTHON_INSTALL_MIRROR)$/,
  /^POETRY_(REPOSITORIES_\w+_URL|PYPI_MIRROR_URL|CERTIFICATES_\w+_CERT)$/,
  /^GO(PROXY|NOPROXY|PRIVATE|SUMDB|NOSUMDB|INSECURE)$/,
  /^CARGO_(REGISTRIES_\w+_(INDEX|PROTOCOL)|REGISTRY_DEFAULT|HTTP_CAINFO)$|^RUSTUP_DIST_SERVER$/,
  /^(MVNW_REPOURL|MAVEN_MIRROR_URL|MAVEN_ARGS)$/,
];

/** Whether a variable says where packages come from. npm reads its own in any case. */
export function isMirrorVariable(name: string): boolean {
  return MIRROR_VARIABLES.some((pattern) => pattern.test(name.toUpperCase()));
}

/** The passwords in such a variable: in each address, where a token may also stand for the user, and in `-Dpassword=`. */
export function mirrorPasswords(value: string): string[] {
  const inAddresses = [...value.matchAll(/:\/\/([^\s/]+)@/g)].flatMap(([, login = '']) => {
    const [, user = '', password = ''] = /^([^:]*):?(.*)$/.exec(login) ?? [];
    return password && password !== 'x-oauth-basic' ? password : user;
  });
  const inArguments = [...value.matchAll(/(?:password|token|secret)=([^\s&]+)/gi)].map(([, found = '']) => found);
  return [...inAddresses, ...inArguments].flatMap((password) => [password, decode(password)]);
}
