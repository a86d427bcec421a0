//! The settings of agentedge: the TOML model, defaults and validation.
