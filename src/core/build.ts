import { version } from "../../package.json";

declare const BAKED_GATEWAY_URL: string | undefined;
declare const BAKED_BACKEND_URL: string | undefined;

export const VERSION: string = version;

export const HOSTED_GATEWAY_URL = "https://api.getunbound.ai";
const HOSTED_BACKEND_URL = "https://backend.getunbound.ai";

/** The gateway that this build uses when none is stored. */
export const DEFAULT_GATEWAY_URL: string =
  typeof BAKED_GATEWAY_URL === "string" ? BAKED_GATEWAY_URL : HOSTED_GATEWAY_URL;

/** The backend that belongs to a gateway, if this build knows it. A tenant's key must not go to anyone else's. */
export function defaultBackendUrl(gatewayUrl: string): string | undefined {
  if (gatewayUrl === DEFAULT_GATEWAY_URL && typeof BAKED_BACKEND_URL === "string") return BAKED_BACKEND_URL;
  return gatewayUrl === HOSTED_GATEWAY_URL ? HOSTED_BACKEND_URL : undefined;
}
