using System.Collections.Generic;

namespace Tightwire
{
    /// <summary>The server's end of one player's link. It outlives a change of address.</summary>
    public sealed class ServerLink
    {
        internal readonly Bytes Token;
        internal Cookie Cookie;

        private readonly Workspace work;
        private readonly IServerOutput output;
        private readonly ChannelPair channels = new ChannelPair();
        private readonly Bytes[] single = new Bytes[1];

        /// <summary>The plan that was preferred when the link was last opened, or null.</summary>
        private Plan served;
        private int chunksAllowed;

        internal ServerLink(Bytes token, Workspace work, IServerOutput output)
        {
            Token = new Bytes(token.ToArray());
            this.work = work;
            this.output = output;
        }

        public Bytes Address { get; private set; }

        /// <summary>
        /// Once true, the link sends nothing more. Another may have taken its address.
        /// </summary>
        public bool IsClosed { get; internal set; }

        /// <summary>
        /// When a packet was last accepted, so that the caller can close idle links.
        /// </summary>
        public long LastReceivedAt { get; private set; }

        /// <summary>The plan in use, or null if the ends share none.</summary>
        public Plan Plan => channels.Current.Plan;

        /// <summary>When to poll next, or `Time.Never`. Any call may change it.</summary>
        public long Deadline => IsClosed ? Time.Never : channels.Current.Acks.Due;

        public void Send(Bytes datagram)
        {
            single[0] = datagram;
            Send(single);
        }

        /// <summary>
        /// Sends datagrams that are ready together, so that they can share packets.
        /// </summary>
        public void Send(IReadOnlyList<Bytes> datagrams)
        {
            if (!IsClosed) channels.Current.Send(datagrams);
        }

        public void Poll(long time)
        {
            if (time >= Deadline) channels.Current.SendBody(Bytes.Empty);
        }

        internal void Open(long now, Bytes address, ChannelSetup setup, PacketSizes sizes,
                           Plan preferred)
        {
            Address = new Bytes(address.ToArray());
            LastReceivedAt = now;
            channels.Open(new Channel(setup, sizes, work, new ChannelOutput(this)));
            served = preferred;
            int chunks = PlanMessage.ChunkCount(preferred?.File.Length ?? 0);
            chunksAllowed = 4 * (chunks + PlanMessage.ChunksPerRequest);
        }

        /// <summary>SERVER-DATA, for a packet whose opening, if any, has been taken off.</summary>
        internal void Receive(long now, Bytes packet, bool hadOwnOpening)
        {
            Bytes planBody;
            Receipt receipt = channels.Receive(now, packet, hadOwnOpening, out planBody);
            if (receipt == Receipt.Clean || receipt == Receipt.Rejected) LastReceivedAt = now;
            if (receipt == Receipt.Clean && hadOwnOpening) channels.Current.Acks.Due = now;
            PlanMessage request;
            if (PlanMessage.Read(planBody, BodyKind.PlanRequest, out request)) ServeChunks(request);
        }

        /// <summary>FETCH-SERVE.</summary>
        private void ServeChunks(PlanMessage request)
        {
            if (served?.Id != request.PlanId) return;
            var chunk = new PlanMessage { PlanId = served.Id, Detail = (uint)served.File.Length };
            for (int bit = 0; bit < PlanMessage.ChunksPerRequest && chunksAllowed > 0; bit++)
            {
                if ((long)request.Index + bit >= PlanMessage.ChunkCount(served.File.Length)) return;
                if ((request.Detail >> bit & 1) == 0) continue;
                chunk.Index = request.Index + (uint)bit;
                chunk.Write(work.Body, BodyKind.PlanChunk);
                work.Body.Add(PlanMessage.Chunk(served.File, (int)chunk.Index));
                channels.Current.SendBody(work.Body.Content);
                chunksAllowed--;
            }
        }

        private sealed class ChannelOutput : ILinkOutput
        {
            private readonly ServerLink link;

            public ChannelOutput(ServerLink link)
            {
                this.link = link;
            }

            public void SendPacket(Bytes packet) => link.output.SendPacket(link.Address, packet);

            public void Deliver(Bytes datagram) => link.output.Deliver(link, datagram);
        }
    }
}
