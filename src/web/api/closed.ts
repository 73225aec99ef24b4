/** Why a WebSocket was closed for good. */
export const CLOSED = { ended: 4000, loggedOut: 4001 };
