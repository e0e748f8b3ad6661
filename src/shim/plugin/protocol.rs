//! Protocols 5 and 6: one set of messages, a table of method names, and a codec that leaves bytes alone.

use bytes::{Buf, BufMut, Bytes};
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};

#[allow(clippy::all, clippy::pedantic, dead_code, reason = "generated code")]
mod generated {
    pub mod tfplugin6 {
        tonic::include_proto!("tfplugin6");
    }
    pub mod tfplugin5 {
        tonic::include_proto!("tfplugin5");
    }
    pub mod go_plugin {
        tonic::include_proto!("plugin");
    }
    pub mod wellknown {
        tonic::include_proto!("wellknown");
    }
}
pub use generated::{go_plugin, tfplugin5 as wire5, tfplugin6 as wire, wellknown};

/// The largest message that providers take or send.
pub const MAX_MESSAGE: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    V5 = 5,
    V6 = 6,
}

impl Protocol {
    pub fn from_number(number: u8) -> Option<Self> {
        [Self::V5, Self::V6].into_iter().find(|&protocol| protocol as u8 == number)
    }
}

macro_rules! methods {
    ($($method:ident = $six:literal $(or $five:literal)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Method {
            $($method,)*
        }

        impl Method {
            #[cfg(feature = "internals")]
            pub const ALL: &[Self] = &[$(Self::$method,)*];

            /// The name in protocol 6, which messages use for both.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$method => $six,)*
                }
            }

            pub fn path(self, protocol: Protocol) -> &'static str {
                match (self, protocol) {
                    $(
                        (Self::$method, Protocol::V6) => concat!("/tfplugin6.Provider/", $six),
                        (Self::$method, Protocol::V5) => {
                            [$(concat!("/tfplugin5.Provider/", $five),)? concat!("/tfplugin5.Provider/", $six)][0]
                        }
                    )*
                }
            }
        }
    };
}

methods! {
    GetSchema = "GetProviderSchema" or "GetSchema",
    GetIdentitySchemas = "GetResourceIdentitySchemas",
    ValidateProvider = "ValidateProviderConfig" or "PrepareProviderConfig",
    Configure = "ConfigureProvider" or "Configure",
    Stop = "StopProvider" or "Stop",
    ValidateResource = "ValidateResourceConfig" or "ValidateResourceTypeConfig",
    Upgrade = "UpgradeResourceState",
    UpgradeIdentity = "UpgradeResourceIdentity",
    Move = "MoveResourceState",
    Read = "ReadResource",
    Import = "ImportResourceState",
    Plan = "PlanResourceChange",
    Apply = "ApplyResourceChange",
    ValidateData = "ValidateDataResourceConfig" or "ValidateDataSourceConfig",
    ReadData = "ReadDataSource",
    CallFunction = "CallFunction",
    ValidateEphemeral = "ValidateEphemeralResourceConfig",
    Open = "OpenEphemeralResource",
    Renew = "RenewEphemeralResource",
    Close = "CloseEphemeralResource",
    ValidateList = "ValidateListResourceConfig",
    List = "ListResource",
    ValidateAction = "ValidateActionConfig",
    PlanAction = "PlanAction",
    InvokeAction = "InvokeAction",
}

/// Passes messages through undecoded, so that they can be cached, recorded or decoded in part.
#[derive(Clone, Copy, Default)]
pub struct RawCodec;

impl Codec for RawCodec {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for RawCodec {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.put(message);
        Ok(())
    }
}

impl Decoder for RawCodec {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, input: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(input.copy_to_bytes(input.remaining())))
    }
}
