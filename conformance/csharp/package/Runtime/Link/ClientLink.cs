using System;
using System.Collections.Generic;

namespace Tightwire
{
    /// <summary>
    /// The client's end of a link. It owns no socket and no clock: the caller passes in packets and
    /// times, and polls at `Deadline`. It is not thread-safe.
    /// </summary>
    public sealed class ClientLink
    {
        public const int SeedSize = 32;

        private const int MaxQueuedDatagrams = 1024;
        private const int MaxQueuedBytes = 262144;
        private const long FirstRetry = 200 * Time.Millisecond;
        private const long LongestRetry = Time.Second;
        private const long OpeningPatience = 5 * Time.Second;
        private const long LapseDelay = 8 * Time.Second;
        private const int SendsToStall = 64;
        private const long StallDelay = 2 * Time.Second;

        private readonly List<Plan> plans;
        private readonly PacketSizes sizes;
        private readonly ILinkOutput output;
        private readonly Bytes token;
        private readonly SipKey nonceKey;
        private readonly Workspace work = new Workspace();
        private readonly ChannelPair channels = new ChannelPair();
        private readonly EchoLog echoes = new EchoLog();
        private readonly ByteBuffer hello = new ByteBuffer();
        private readonly List<Bytes> queue = new List<Bytes>();
        private readonly Bytes[] single = new Bytes[1];

        private int queuedBytes;
        private ulong hellosMade;
        private long helloDue = Time.Never;
        private long helloDelay;
        private int unansweredSends;
        private long stallsAt = Time.Never;
        private PlanFetch fetch;

        /// <summary>The time of the call in progress.</summary>
        private long now;
        private long welcomedAt, lastSentAt, lastReceivedAt;

        /// <param name="seed">32 bytes from a secure random source, new for each link.</param>
        /// <param name="plans">Plans to offer. If none is the server's, that is fetched.</param>
        public ClientLink(byte[] seed, IEnumerable<Plan> plans, ILinkOutput output,
                          PacketSizes sizes = null)
        {
            if (seed?.Length != SeedSize)
            {
                throw new ArgumentException("Need 32 bytes", nameof(seed));
            }
            if (output == null) throw new ArgumentNullException(nameof(output));
            token = new Bytes(new Bytes(seed, 0, 16).ToArray());
            nonceKey = new SipKey(new Bytes(seed, 16, 16));
            this.plans = new List<Plan>(plans);
            this.output = output;
            this.sizes = sizes ?? PacketSizes.Default;
        }

        /// <summary>
        /// The plan in use. Null before the link opens, or if the ends share none.
        /// </summary>
        public Plan Plan => Current?.Plan;

        /// <summary>When to poll next, or `Time.Never`. Any call may change it.</summary>
        public long Deadline =>
            Math.Min(Math.Min(helloDue, ReopenDue), Math.Min(FetchDue, EmptyBodyDue));

        private Channel Current => channels.Current;

        private bool HelloIsWaiting => helloDue != Time.Never;

        /// <summary>CLIENT-LAPSE.</summary>
        private bool HelloHasLapsed => HelloIsWaiting && now - helloDue >= LapseDelay;

        private long FetchDue => fetch?.Due ?? Time.Never;

        private long ReopenDue
        {
            get {
                if (HelloIsWaiting || Current == null) return Time.Never;
                return Current.HighestReceived != 0 ? stallsAt : welcomedAt + OpeningPatience;
            }
        }

        private long EmptyBodyDue
        {
            get {
                if (Current == null) return Time.Never;
                long probe = Current.HighestReceived == 0
                                 ? lastSentAt + (HelloIsWaiting ? LongestRetry : FirstRetry)
                                 : Math.Max(lastSentAt, lastReceivedAt) + LongestRetry;
                return Math.Min(Current.Acks.Due, probe);
            }
        }

        /// <summary>Sends one of the game's datagrams. The first opens the link.</summary>
        public void Send(long time, Bytes datagram)
        {
            single[0] = datagram;
            Send(time, single);
        }

        /// <summary>
        /// Sends datagrams that are ready together, so that they can share packets.
        /// </summary>
        public void Send(long time, IReadOnlyList<Bytes> datagrams)
        {
            now = time;
            if (Current != null)
            {
                if (datagrams.Count > 0 && Current.HighestReceived != 0) CountTowardStall();
                Current.Send(datagrams);
                return;
            }
            for (int i = 0; i < datagrams.Count; i++) Enqueue(datagrams[i]);
            if (!HelloIsWaiting) StartOpening();
        }

        /// <summary>Takes a packet from the server's address. Any bytes are safe.</summary>
        public void Receive(long time, Bytes packet)
        {
            now = time;
            if (Marker.Starts(packet, Marker.Welcome))
            {
                TakeWelcome(packet);
            }
            else if (Marker.Starts(packet, Marker.Reset))
            {
                if (!HelloIsWaiting && echoes.Contains(packet.From(1))) StartOpening();
            }
            else if (Current != null)
            {
                TakeData(packet);
            }
        }

        /// <summary>Does what is due (CLIENT-POLL). Harmless at any other time.</summary>
        public void Poll(long time)
        {
            now = time;
            if (HelloHasLapsed)
                StartOpening();
            else if (now >= helloDue)
                SendHello(Math.Min(2 * helloDelay, LongestRetry));
            if (now >= ReopenDue) StartOpening();
            if (now >= FetchDue)
            {
                fetch.WriteRequest(now, work.Body);
                Current.SendBody(work.Body.Content);
            }
            if (now >= EmptyBodyDue) Current.SendBody(Bytes.Empty);
        }

        private void Enqueue(Bytes datagram)
        {
            if (datagram.Length > Limits.DatagramBytes) return;
            queue.Add(new Bytes(datagram.ToArray()));
            queuedBytes += datagram.Length;
            while (queue.Count > MaxQueuedDatagrams || queuedBytes > MaxQueuedBytes)
            {
                queuedBytes -= queue[0].Length;
                queue.RemoveAt(0);
            }
        }

        /// <summary>CLIENT-STALL.</summary>
        private void CountTowardStall()
        {
            if (unansweredSends == SendsToStall) return;
            if (++unansweredSends == SendsToStall) stallsAt = now + StallDelay;
        }

        private void NoteAnswer()
        {
            lastReceivedAt = now;
            unansweredSends = 0;
            stallsAt = Time.Never;
        }

        private void StartOpening()
        {
            Handshake.WriteHello(hello, nonceKey.Hash(hellosMade++, Bytes.Empty), plans);
            SendHello(FirstRetry);
        }

        private void SendHello(long retryDelay)
        {
            helloDelay = retryDelay;
            helloDue = now + retryDelay;
            output.SendPacket(hello.Content);
        }

        /// <summary>CLIENT-WELCOME.</summary>
        private void TakeWelcome(Bytes welcome)
        {
            if (!HelloIsWaiting || !Handshake.IsSealed(welcome, Handshake.WelcomeSize, SipKey.Zero))
            {
                return;
            }
            Cookie cookie = Cookie.Of(welcome);
            var setup = new ChannelSetup {
                Secret = new SipKey(Handshake.AfterCookie(welcome)),
                Replaces = Current != null,
            };
            if (cookie.Nonce != Handshake.Word(hello.Content, 0)) return;
            if (!Handshake.FindPlan(plans, cookie.PlanId, out setup.Plan)) return;
            if (HelloHasLapsed)
            {
                StartOpening();
                return;
            }

            var opening = new ByteBuffer();
            Handshake.WriteOpening(opening, cookie, token, setup.Replaces, setup.Secret);
            setup.Opening = opening.Content;
            channels.Open(new Channel(setup, sizes, work, new ChannelOutput(this)));
            helloDue = Time.Never;
            welcomedAt = now;
            NoteAnswer();
            echoes.Clear();
            ChooseFetch(welcome);

            if (queue.Count == 0)
                Current.SendBody(Bytes.Empty);
            else
                Current.Send(queue);
            queue.Clear();
            queuedBytes = 0;
        }

        private void ChooseFetch(Bytes welcome)
        {
            ulong preferred = Handshake.PreferredPlan(welcome);
            Plan known;
            bool wanted = Handshake.Tail(welcome) == Limits.FormatVersion
                          && !Handshake.FindPlan(plans, preferred, out known);
            if (!wanted)
                fetch = null;
            else if (fetch?.PlanId != preferred)
                fetch = new PlanFetch(preferred);
        }

        private void TakeData(Bytes packet)
        {
            Bytes planBody;
            if (channels.Receive(now, packet, false, out planBody) == Receipt.Clean) NoteAnswer();
            Plan fetched = fetch?.Receive(now, planBody);
            if (fetched == null) return;
            fetch = null;
            plans.Insert(0, fetched);
            while (plans.Count > Handshake.HelloPlans) plans.RemoveAt(plans.Count - 1);
            StartOpening();
        }

        /// <summary>Notes each data packet on its way out.</summary>
        private sealed class ChannelOutput : ILinkOutput
        {
            private readonly ClientLink link;

            public ChannelOutput(ClientLink link)
            {
                this.link = link;
            }

            public void SendPacket(Bytes packet)
            {
                link.echoes.Add(Handshake.Echo(packet));
                link.lastSentAt = link.now;
                link.output.SendPacket(packet);
            }

            public void Deliver(Bytes datagram) => link.output.Deliver(datagram);
        }
    }
}
