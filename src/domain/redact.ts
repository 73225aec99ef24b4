import type { Secrets } from './secrets.ts';

/** Shorter values would match ordinary words. */
const MIN_SECRET_LENGTH = 6;

/** An app's tokens and the login of `gh` are in no setting, so they are known by their form. */
export const ISSUED_TOKEN = /\bgh[osu]_[\w.-]{35,}\w|\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{300,}/g;

/** An address with nothing after its host, such as `http://localhost:8080`, gives nothing away. */
function secretUrl(url: string | undefined): string | undefined {
  return /^https?:\/\/[^/@?]*\/?$/i.test(url ?? '') ? undefined : url;
}

export function secretValues(secrets: Secrets): string[] {
  const { model, github, azure, gitlab, gitea, slack, pushover, webhook, remotes = {} } = secrets;
  const passwords = Object.values(remotes).map(({ username, password }) => password || username);
  return [
    model?.apiKey,
    model?.authToken,
    model?.subscriptionToken,
    model?.federation?.token,
    model?.bedrock?.apiKey,
    model?.bedrock?.keys?.secretAccessKey,
    model?.bedrock?.keys?.sessionToken,
    github?.token,
    // Line by line, since a key is quoted with any kind of line end.
    ...(github?.app?.privateKey.match(/[a-z\d+/=]{16,}/gi) ?? []),
    azure?.token,
    gitlab?.token,
    gitea?.token,
    secretUrl(slack?.url),
    secretUrl(webhook?.url),
    webhook?.signingSecret,
    pushover?.token,
    pushover?.user,
    ...passwords,
  ]
    .map((value) => value?.trim() ?? '')
    .filter((value) => value.length >= MIN_SECRET_LENGTH);
}

export function withoutUserInfo(text: string): string {
  return text.replace(/(https?:\/\/)[^\s/"]+@/gi, '$1');
}

/** For text from outside, such as an error message, before it is stored or shown. */
export function redact(text: string, secrets: Secrets, issued: Iterable<string> = []): string {
  const values = [...secretValues(secrets), ...issued];
  const holdsSecret = (base64: string): boolean => {
    const decoded = Buffer.from(base64, 'base64').toString();
    return decoded.search(ISSUED_TOKEN) >= 0 || values.some((value) => decoded.includes(value));
  };
  // The longest goes first, since one secret can be part of another.
  return withoutUserInfo(
    values
      .flatMap((value) => [value, encodeURIComponent(value), JSON.stringify(value).slice(1, -1)])
      .sort((one, other) => other.length - one.length)
      .reduce((rest, value) => rest.replaceAll(value, '[secret]'), text)
      .replace(ISSUED_TOKEN, '[secret]')
      // A server or a proxy may quote the header of basic authentication.
      .replace(/[a-z\d+/]{8,}={0,2}/gi, (word) => (holdsSecret(word) ? '[secret]' : word)),
  );
}
