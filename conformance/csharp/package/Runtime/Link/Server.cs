using System;
using System.Collections.Generic;

namespace Tightwire
{
    /// <summary>
    /// Answers handshakes, and routes packets to links. It keeps nothing for a client until that
    /// has proved its address. It owns no socket and no clock. Neither it nor its links are
    /// thread-safe.
    /// </summary>
    public sealed class Server
    {
        public const int KeySize = 16;

        private const ulong CookieLifetime = 10 * Time.Second;
        private const int ShortestDataPacket = 4;

        private readonly SipKey key;
        private readonly PacketSizes sizes;
        private readonly IServerOutput output;
        private readonly Workspace work = new Workspace();
        private readonly ByteBuffer scratch = new ByteBuffer();
        private readonly Dictionary<Bytes, ServerLink> byAddress, byToken;
        private List<Plan> plans;

        /// <param name="key">16 bytes from a secure random source.</param>
        /// <param name="plans">The plans on offer, with the preferred one first.</param>
        public Server(byte[] key, IEnumerable<Plan> plans, IServerOutput output,
                      PacketSizes sizes = null)
        {
            if (key?.Length != KeySize) throw new ArgumentException("Need 16 bytes", nameof(key));
            if (output == null) throw new ArgumentNullException(nameof(output));
            this.key = new SipKey(new Bytes(key));
            this.output = output;
            this.sizes = sizes ?? PacketSizes.Default;
            var comparer = new KeyedComparer(this.key);
            byAddress = new Dictionary<Bytes, ServerLink>(comparer);
            byToken = new Dictionary<Bytes, ServerLink>(comparer);
            Offer(plans);
        }

        /// <summary>The open links. `Receive` and `Close` change them.</summary>
        public Dictionary<Bytes, ServerLink>.ValueCollection Links => byAddress.Values;

        private Plan Preferred
        {
            get {
                return plans.Count > 0? plans[0] : null;
            }
        }

        /// <summary>Replaces the plans on offer. Open links keep theirs.</summary>
        public void Offer(IEnumerable<Plan> offered) => plans = new List<Plan>(offered);

        /// <summary>The link at an address, or null.</summary>
        public ServerLink Find(Bytes address)
        {
            ServerLink link;
            byAddress.TryGetValue(address, out link);
            return link;
        }

        /// <summary>
        /// Keep a link for 10 seconds after it last opened. Until then its opening still holds, and
        /// a copy of that packet would deliver its datagrams again.
        /// </summary>
        public void Close(ServerLink link)
        {
            if (link.IsClosed) return;
            link.IsClosed = true;
            byAddress.Remove(link.Address);
            byToken.Remove(link.Token);
        }

        /// <summary>Takes any packet. An address is any bytes that tell clients apart.</summary>
        public void Receive(long time, Bytes address, Bytes packet)
        {
            if (Marker.Starts(packet, Marker.Hello))
            {
                AnswerHello(time, address, packet);
                return;
            }
            ServerLink link = Find(address);
            if (Marker.Starts(packet, Marker.Opening) && packet.Length >= Handshake.OpeningSize)
            {
                Cookie cookie = Cookie.Of(packet);
                if (link == null || cookie.CompareTo(link.Cookie) > 0)
                {
                    link = Open(time, address, packet, link);
                }
                link?.Receive(time, packet.From(Handshake.OpeningSize),
                              cookie.CompareTo(link.Cookie) == 0);
            }
            else if (link != null)
            {
                link.Receive(time, packet, false);
            }
            else if (packet.Length >= ShortestDataPacket && packet[0] <= Marker.Demand)
            {
                SendReset(address, packet);
            }
        }

        /// <summary>SERVER-HELLO.</summary>
        private void AnswerHello(long now, Bytes address, Bytes hello)
        {
            if (!Handshake.IsSealed(hello, Handshake.HelloSize, SipKey.Zero)) return;
            var cookie = new Cookie { Time = (ulong)now, Nonce = Handshake.Word(hello, 0) };
            for (int i = 0; i < plans.Count && cookie.PlanId == 0; i++)
            {
                if (Handshake.Lists(hello, plans[i].Id)) cookie.PlanId = plans[i].Id;
            }
            SipKey secret = Secret(cookie, address);
            Handshake.WriteWelcome(scratch, cookie, secret, Preferred?.Id ?? 0);
            output.SendPacket(address, scratch.Content);
        }

        /// <summary>
        /// SERVER-OPEN. `resident` is the address's link. Null if the packet is dropped.
        /// </summary>
        private ServerLink Open(long now, Bytes address, Bytes packet, ServerLink resident)
        {
            Bytes opening = packet.Slice(0, Handshake.OpeningSize);
            Cookie cookie = Cookie.Of(opening);
            var setup = new ChannelSetup {
                Secret = Secret(cookie, address),
                IsServer = true,
                Replaces = (Handshake.Tail(opening) & 1) != 0,
                Opening = Bytes.Empty,
            };
            bool holds = cookie.Time <= (ulong)now && (ulong)now - cookie.Time < CookieLifetime
                         && Handshake.IsSealed(opening, Handshake.OpeningSize, setup.Secret)
                         && Handshake.FindPlan(plans, cookie.PlanId, out setup.Plan);
            if (!holds)
            {
                if (resident == null) SendReset(address, packet);
                return null;
            }

            Bytes token = Handshake.AfterCookie(opening);
            ServerLink link;
            if (byToken.TryGetValue(token, out link))
            {
                if (cookie.CompareTo(link.Cookie) <= 0) return null;
                byAddress.Remove(link.Address);
            }
            else
            {
                link = new ServerLink(token, work, output);
                byToken.Add(link.Token, link);
            }
            if (resident != null && resident != link) Close(resident);
            link.Cookie = cookie;
            link.Open(now, address, setup, sizes, Preferred);
            byAddress.Add(link.Address, link);
            return link;
        }

        private SipKey Secret(Cookie cookie, Bytes address)
        {
            scratch.Clear();
            cookie.Write(scratch);
            scratch.AddLittleEndian(key.Hash(0, address), 8);
            return new SipKey(key.Hash(1, scratch.Content), key.Hash(2, scratch.Content));
        }

        private void SendReset(Bytes address, Bytes packet)
        {
            Handshake.WriteReset(scratch, packet);
            output.SendPacket(address, scratch.Content);
        }

        /// <summary>Keyed, so that clients cannot choose tokens that collide.</summary>
        private sealed class KeyedComparer : IEqualityComparer<Bytes>
        {
            private readonly SipKey key;

            public KeyedComparer(SipKey key)
            {
                this.key = key;
            }

            public bool Equals(Bytes a, Bytes b) => a.SameAs(b);

            public int GetHashCode(Bytes bytes) => (int)key.Hash(3, bytes);
        }
    }
}
