import { HOME, printOrigins, PROXY } from './detector.ts';

/** Java reads neither HOME nor the proxy variables. */
export const JVM_OPTIONS = [
  `-Duser.home=${HOME}`,
  ...['http', 'https'].flatMap((scheme) => [
    `-D${scheme}.proxyHost=${PROXY.hostname}`,
    `-D${scheme}.proxyPort=${PROXY.port}`,
  ]),
].join(' ');

export const MAVEN_OPTS = `${JVM_OPTIONS} -Daether.connector.http.useSystemProperties=true`;

/** The oldest long-term release, from 17 on, that covers each version in the first group of `pattern`. */
export function jdkFor(buildFiles: string, pattern: RegExp): number {
  const wanted = [...buildFiles.matchAll(pattern)].map(([, version]) => Number(version));
  return [17, 21].find((jdk) => wanted.every((version) => version <= jdk)) ?? 25;
}

export function printWrapperOrigins(properties: string): string {
  return printOrigins(properties.replaceAll('\\:', ':'), /^\w+Url *= *(\S+)/gm);
}
