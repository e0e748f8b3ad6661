//! A request as the body of a gRPC call. A plan's holds the state three times, so long fields are not copied.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::buf::UninitSlice;
use bytes::{Buf, BufMut, Bytes, BytesMut};
use http_body::{Body, Frame};
use prost::Message;

/// From this length on, a field is a piece of its own.
const LONG: usize = 64 << 10;

pub struct Request {
    /// Of the message.
    pub(super) length: usize,
    pieces: VecDeque<Bytes>,
    rest: BytesMut,
}

impl Request {
    pub fn of(message: &impl Message) -> Self {
        let mut request = Self::begin(message.encoded_len());
        // There is always room.
        let _ = message.encode(&mut request);
        request
    }

    /// With gRPC's prefix. A message is refused long before its length passes 32 bits.
    fn begin(length: usize) -> Self {
        let mut rest = BytesMut::with_capacity(5 + length.min(LONG));
        rest.put_u8(0);
        rest.put_u32(length.try_into().unwrap_or(u32::MAX));
        Self { length, pieces: VecDeque::new(), rest }
    }
}

/// A message that is encoded already.
impl From<Bytes> for Request {
    fn from(message: Bytes) -> Self {
        let mut request = Self::begin(message.len());
        request.put(message);
        request
    }
}

// SAFETY: each of the required methods is that of `rest`.
#[expect(unsafe_code, reason = "prost hands a field over whole only to this trait")]
unsafe impl BufMut for Request {
    fn remaining_mut(&self) -> usize {
        self.rest.remaining_mut()
    }

    unsafe fn advance_mut(&mut self, count: usize) {
        // SAFETY: the caller has filled that much of `chunk_mut`.
        unsafe { self.rest.advance_mut(count) }
    }

    fn chunk_mut(&mut self) -> &mut UninitSlice {
        self.rest.chunk_mut()
    }

    fn put_slice(&mut self, bytes: &[u8]) {
        self.rest.extend_from_slice(bytes);
    }

    fn put<T: Buf>(&mut self, mut field: T) {
        match field.remaining() {
            ..LONG => self.rest.put(field),
            length => self.pieces.extend([self.rest.split().freeze(), field.copy_to_bytes(length)]),
        }
    }
}

impl Body for Request {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let piece =
            self.pieces.pop_front().or_else(|| (!self.rest.is_empty()).then(|| self.rest.split().freeze()));
        Poll::Ready(piece.map(|piece| Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.pieces.is_empty() && self.rest.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shim::plugin::protocol::wire::{DynamicValue, plan_resource_change};

    #[test]
    fn the_pieces_are_the_message_and_long_ones_are_not_copies() {
        let long = Bytes::from(vec![7; LONG]);
        let value = |msgpack: &Bytes| Some(DynamicValue { msgpack: msgpack.clone(), json: Bytes::new() });
        let message = plan_resource_change::Request {
            type_name: "zoo_pen".into(),
            prior_state: value(&long),
            config: value(&long.slice(..9)),
            ..Default::default()
        };
        let Request { pieces, rest, .. } = Request::of(&message);
        assert_eq!(pieces[1].as_ptr(), long.as_ptr());
        let (sent, want) = ([Vec::from(pieces).concat(), rest.into()].concat(), message.encode_to_vec());
        assert_eq!(sent, [&[0][..], &u32::try_from(want.len()).unwrap().to_be_bytes(), &want].concat());
    }
}
