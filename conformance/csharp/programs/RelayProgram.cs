using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;

namespace Tightwire.Programs
{
    /// <summary>
    /// What `tightwire connect` does: a link and an upstream socket for each local client. It has
    /// no state to save, so SIGTERM's default action is how it stops.
    /// </summary>
    internal sealed class RelayProgram
    {
        private const string Usage =
            "Usage: relay.exe [--plan PLAN] --listen HOST:PORT --upstream HOST:PORT";
        private const long IdleTimeout = 60 * Time.Second;

        /// <summary>Each takes a socket, and a process may usually have 1,024.</summary>
        private const int MaxSessions = 900;

        private const int ReadsPerTurn = 64;

        private readonly List<Plan> plans;
        private readonly IPEndPoint upstream;
        private readonly Socket listener;
        private readonly Dictionary<EndPoint, Session> sessions =
            new Dictionary<EndPoint, Session>();
        private readonly Stopwatch clock = Stopwatch.StartNew();
        private readonly byte[] buffer = new byte[1 << 16];

        private RelayProgram(List<Plan> plans, IPEndPoint listen, IPEndPoint upstream)
        {
            this.plans = plans;
            this.upstream = upstream;
            listener = OpenSocket(listen);
            listener.Bind(listen);
        }

        private long Now => clock.Elapsed.Ticks / 10;

        private static int Main(string[] args)
        {
            try
            {
                FromArguments(args).Run();
                return 0;
            }
            catch (Exception error) when (error is FormatException || error is IOException
                                          || error is PlanException || error is SocketException)
            {
                Console.Error.WriteLine("relay: " + error.Message);
                return 2;
            }
        }

        private static RelayProgram FromArguments(string[] args)
        {
            var plans = new List<Plan>();
            IPEndPoint listen = null, upstream = null;
            for (int i = 0; i + 1 < args.Length; i += 2)
            {
                if (args[i] == "--plan")
                    plans.Add(Plan.Load(File.ReadAllBytes(args[i + 1])));
                else if (args[i] == "--listen")
                    listen = Resolve(args[i + 1]);
                else if (args[i] == "--upstream")
                    upstream = Resolve(args[i + 1]);
                else
                    throw new FormatException(Usage);
            }
            if (args.Length % 2 != 0 || listen == null || upstream == null)
            {
                throw new FormatException(Usage);
            }
            return new RelayProgram(plans, listen, upstream);
        }

        private static IPEndPoint Resolve(string text)
        {
            int colon = text.LastIndexOf(':');
            ushort port;
            if (colon < 1 || !ushort.TryParse(text.Substring(colon + 1), out port))
            {
                throw new FormatException("Not HOST:PORT: " + text);
            }
            string host = text.Substring(0, colon).Trim('[', ']');
            IPAddress address;
            if (!IPAddress.TryParse(host, out address)) address = Dns.GetHostAddresses(host)[0];
            return new IPEndPoint(address, port);
        }

        private static Socket OpenSocket(IPEndPoint peer) => new Socket(peer.AddressFamily,
                                                                        SocketType.Dgram,
                                                                        ProtocolType.Udp) {
            Blocking = false,
            ReceiveBufferSize = 1 << 20,
        };

        private void Run()
        {
            Console.Error.WriteLine("relay: listening on " + listener.LocalEndPoint);
            var readable = new List<Socket>();
            var active = new List<Session>();
            while (true)
            {
                active.Clear();
                active.AddRange(sessions.Values);
                readable.Clear();
                readable.Add(listener);
                long deadline = Now + Time.Second;
                foreach (Session session in active)
                {
                    readable.Add(session.Upstream);
                    deadline = Math.Min(deadline, session.Link.Deadline);
                }
                // Select rounds down to milliseconds, and would spin through the last one.
                long wait = deadline - Now;
                Socket.Select(readable, null, null, wait <= 0 ? 0 : (int)(wait + Time.Millisecond));
                if (readable.Contains(listener)) ReadClients();
                foreach (Session session in active)
                {
                    Serve(session, readable.Contains(session.Upstream));
                }
            }
        }

        private void ReadClients()
        {
            for (int i = 0; i < ReadsPerTurn && listener.Poll(0, SelectMode.SelectRead); i++)
            {
                try
                {
                    EndPoint client = listener.LocalEndPoint;
                    int size = listener.ReceiveFrom(buffer, ref client);
                    Session session;
                    if (!sessions.TryGetValue(client, out session))
                    {
                        if (sessions.Count == MaxSessions) continue;
                        sessions.Add(client, session = new Session(this, client));
                    }
                    session.LastTraffic = Now;
                    session.Link.Send(Now, new Bytes(buffer, 0, size));
                }
                catch (SocketException)
                {
                    // An ICMP error, or no socket for a new client: the datagram is lost, as UDP
                    // allows.
                }
            }
        }

        private void Serve(Session session, bool isReadable)
        {
            for (int i = 0; isReadable && i < ReadsPerTurn; i++)
            {
                SocketError error;
                int size =
                    session.Upstream.Receive(buffer, 0, buffer.Length, SocketFlags.None, out error);
                if (error != SocketError.Success) break;
                session.Link.Receive(Now, new Bytes(buffer, 0, size));
            }
            session.Link.Poll(Now);
            if (Now - session.LastTraffic < IdleTimeout) return;
            sessions.Remove(session.Client);
            session.Upstream.Close();
        }

        private sealed class Session : ILinkOutput
        {
            public readonly EndPoint Client;
            public readonly Socket Upstream;
            public readonly ClientLink Link;
            public long LastTraffic;

            private readonly RelayProgram relay;

            public Session(RelayProgram relay, EndPoint client)
            {
                this.relay = relay;
                Client = client;
                Upstream = OpenSocket(relay.upstream);
                Upstream.Connect(relay.upstream);
                var seed = new byte[ClientLink.SeedSize];
                using (var random = RandomNumberGenerator.Create()) random.GetBytes(seed);
                Link = new ClientLink(seed, relay.plans, this);
            }

            public void SendPacket(Bytes packet)
            {
                // A send can report an earlier packet's ICMP error in place of sending this one.
                if (TrySend(packet) == SocketError.ConnectionRefused) TrySend(packet);
            }

            public void Deliver(Bytes datagram)
            {
                LastTraffic = relay.Now;
                try
                {
                    relay.listener.SendTo(datagram.Array, datagram.Offset, datagram.Length,
                                          SocketFlags.None, Client);
                }
                catch (SocketException)
                {
                    // A full buffer, or a client that has gone: the datagram is lost, as UDP
                    // allows.
                }
            }

            private SocketError TrySend(Bytes packet)
            {
                SocketError error;
                Upstream.Send(packet.Array, packet.Offset, packet.Length, SocketFlags.None,
                              out error);
                return error;
            }
        }
    }
}
