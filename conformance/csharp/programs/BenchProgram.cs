using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;

namespace Tightwire.Programs
{
    /// <summary>Times datagrams through a client and a server, and checks for garbage.</summary>
    internal sealed class BenchProgram : ILinkOutput, IServerOutput
    {
        private const long Interval = 16 * Time.Millisecond;
        private const int MostPasses = 8;
        private const int LeastDatagramsInPass = 2000;

        private readonly ClientLink client;
        private readonly Server server;
        private readonly bool toServer;
        private readonly PacketQueue upward = new PacketQueue(), downward = new PacketQueue();
        private readonly ServerLink link;
        private long now, delivered;

        private BenchProgram(Plan plan, bool toServer)
        {
            this.toServer = toServer;
            client = new ClientLink(new byte[ClientLink.SeedSize], new[] { plan }, this);
            server = new Server(new byte[Server.KeySize], new[] { plan }, this);
            client.Send(now, new Bytes[0]);
            Exchange();
            link = server.Find(Bytes.Empty);
        }

        public void SendPacket(Bytes packet) => upward.Add(packet);

        public void SendPacket(Bytes address, Bytes packet) => downward.Add(packet);

        public void Deliver(Bytes datagram) => delivered++;

        public void Deliver(ServerLink from, Bytes datagram) => delivered++;

        private static int Main(string[] args)
        {
            if (args.Length != 3 || (args[1] != "to_server" && args[1] != "to_client"))
            {
                Console.Error.WriteLine("Usage: bench.exe PLAN to_server|to_client DATAGRAMS");
                return 2;
            }
            try
            {
                Plan plan = Plan.Load(File.ReadAllBytes(args[0]));
                return new BenchProgram(plan, args[1] == "to_server").Run(ReadDatagrams(args[2]));
            }
            catch (Exception error) when (error is IOException || error is PlanException)
            {
                Console.Error.WriteLine("bench: " + error.Message);
                return 2;
            }
        }

        private static List<Bytes> ReadDatagrams(string path)
        {
            var datagrams = new List<Bytes>();
            using (var reader = new BinaryReader(File.OpenRead(path)))
            {
                do
                {
                    uint length = reader.ReadUInt32();
                    if (length > Limits.DatagramBytes) throw new IOException("Too long a datagram");
                    datagrams.Add(new Bytes(reader.ReadBytes((int)length)));
                    if (datagrams[datagrams.Count - 1].Length < length)
                    {
                        throw new EndOfStreamException();
                    }
                } while (reader.BaseStream.Position < reader.BaseStream.Length);
            }
            return datagrams;
        }

        /// <summary>
        /// The pools may find a new peak in a later pass, as the acknowledgements fall differently.
        /// So they count as warm once a whole pass makes no garbage, or after `MostPasses`.
        /// </summary>
        private int Run(List<Bytes> datagrams)
        {
            int rounds = (LeastDatagramsInPass + datagrams.Count - 1) / datagrams.Count;
            var watch = new Stopwatch();
            long garbage = -1;
            for (int pass = 0; pass < MostPasses && garbage != 0; pass++)
            {
                delivered = 0;
                watch.Restart();
                long allocatedBefore = GC.GetAllocatedBytesForCurrentThread();
                Carry(datagrams, rounds);
                garbage = GC.GetAllocatedBytesForCurrentThread() - allocatedBefore;
                watch.Stop();
            }

            long count = (long)rounds * datagrams.Count;
            Console.WriteLine(string.Format(
                CultureInfo.InvariantCulture,
                "{0:F0} ns per datagram, {1:G3} bytes of garbage per datagram",
                watch.Elapsed.TotalMilliseconds * 1e6 / count, (double)garbage / count));
            if (delivered != count)
            {
                Console.Error.WriteLine($"bench: {delivered} of {count} arrived");
            }
            return garbage == 0 && delivered == count ? 0 : 1;
        }

        private void Carry(List<Bytes> datagrams, int rounds)
        {
            for (int round = 0; round < rounds; round++)
            {
                foreach (Bytes datagram in datagrams)
                {
                    now += Interval;
                    if (toServer)
                        client.Send(now, datagram);
                    else
                        link.Send(datagram);
                    Exchange();
                    client.Poll(now);
                    link.Poll(now);
                    Exchange();
                }
            }
        }

        private void Exchange()
        {
            while (upward.Count + downward.Count > 0)
            {
                for (int i = 0; i < upward.Count; i++) server.Receive(now, Bytes.Empty, upward[i]);
                upward.Clear();
                for (int i = 0; i < downward.Count; i++) client.Receive(now, downward[i]);
                downward.Clear();
            }
        }

        /// <summary>
        /// Packets in flight. It has room for the fragments of the largest datagram.
        /// </summary>
        private sealed class PacketQueue
        {
            private readonly byte[] store = new byte[4 * Limits.DatagramBytes];
            private readonly List<Bytes> packets = new List<Bytes>(256);
            private int used;

            public int Count => packets.Count;

            public Bytes this[int index] => packets[index];

            public void Add(Bytes packet)
            {
                packet.CopyTo(store, used);
                packets.Add(new Bytes(store, used, packet.Length));
                used += packet.Length;
            }

            public void Clear()
            {
                packets.Clear();
                used = 0;
            }
        }
    }
}
