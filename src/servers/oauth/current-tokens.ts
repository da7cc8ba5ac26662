import type { ServerBinding } from "../../core/server.js";

/**
 * A refresh token may work only once. This keeps a binding's tokens current, so that each connection starts from the
 * ones that the last was given. `onSpent` hears once that a token was replaced with nothing to save the new one.
 */
export function keepTokensCurrent(binding: ServerBinding, onSpent: () => void): void {
  const { config } = binding;
  if (!("url" in config) || !config.refreshToken) return;
  const save = config.onTokens;
  let told = false;
  config.onTokens = async (tokens) => {
    const { accessToken, refreshToken } = config;
    binding.secrets = [...(binding.secrets ?? []), accessToken ?? "", refreshToken ?? ""];
    config.accessToken = tokens.accessToken;
    config.refreshToken = tokens.refreshToken;
    if (save) return save(tokens);
    if (told || tokens.refreshToken === refreshToken) return;
    told = true;
    onSpent();
  };
}
