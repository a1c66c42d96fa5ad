#ifndef TIGHTWIRE_H
#define TIGHTWIRE_H

// The player's end of a Tightwire link, wrapped around a game's own UDP socket.
//
// A client is used by one thread at a time. Each `now` is in microseconds since any fixed moment,
// from a clock that never goes back.

#include <stddef.h>
#include <stdint.h>

#if defined(TIGHTWIRE_EXPORTS) && defined(_WIN32)
#define TIGHTWIRE_API __declspec(dllexport)
#elif defined(TIGHTWIRE_EXPORTS)
#define TIGHTWIRE_API __attribute__((visibility("default")))
#else
#define TIGHTWIRE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum {
  TIGHTWIRE_MAX_DATAGRAM = 65507,

  TIGHTWIRE_OK = 0,
  TIGHTWIRE_EMPTY = -1,
  TIGHTWIRE_BAD_ARGUMENT = -2,
  TIGHTWIRE_BAD_PLAN = -3,
  TIGHTWIRE_TOO_LONG = -4,
  TIGHTWIRE_SHORT_BUFFER = -5,
  TIGHTWIRE_NO_RESOURCES = -6
};

/// The game's socket, which talks to `tightwire serve`. Neither function may call the client.
struct TightwireSocket {
  void* user;
  /// Sends one packet. If that fails, the packet is lost, as UDP allows.
  void (*send)(void* user, const void* packet, size_t size);
  /// Reads one packet without blocking. Returns its size, or a negative number if none waits.
  int (*receive)(void* user, void* buffer, size_t capacity);
};

struct TightwireClient;

/// Makes a client, which copies `plan`. With a `plan_size` of 0 it fetches the server's plan, and
/// carries datagrams uncompressed meanwhile. `*client` is null after a failure.
TIGHTWIRE_API int tightwire_open(struct TightwireClient** client,
                                 const struct TightwireSocket* socket, const void* plan,
                                 size_t plan_size);

/// Takes null too.
TIGHTWIRE_API void tightwire_close(struct TightwireClient* client);

/// In place of `sendto`. The first datagram opens the link, and waits for it in a queue.
TIGHTWIRE_API int tightwire_send(struct TightwireClient* client, const void* datagram, size_t size,
                                 int64_t now);

/// In place of a `recvfrom` that does not block. Returns a datagram's size, which may be 0, or a
/// negative status. It also runs the link's timers, so call it until `TIGHTWIRE_EMPTY` each frame.
/// After `TIGHTWIRE_SHORT_BUFFER` the next call to this gets the datagram again if its buffer is
/// longer, and otherwise drops it. A `capacity` of `TIGHTWIRE_MAX_DATAGRAM` is never too short.
TIGHTWIRE_API int tightwire_receive(struct TightwireClient* client, void* buffer, size_t capacity,
                                    int64_t now);

/// For a game that sleeps on its socket: the milliseconds, from 0 to 1,000, after which it must
/// call `tightwire_receive` even if no packet has come.
TIGHTWIRE_API int tightwire_patience(const struct TightwireClient* client, int64_t now);

/// A sentence in English, which lasts as long as the program.
TIGHTWIRE_API const char* tightwire_describe(int status);

#ifdef __cplusplus
}
#endif

#endif
