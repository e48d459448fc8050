// Generated from labextension/src by make bundles. Do not edit.
var Ke=Symbol.for("jupyter-arraymem:host"),Fe=globalThis;function le(t){return Fe[Ke]?.(t)}function ce(t,e){let n=null,a=!1,s=!1,i=(p,m)=>{(m==="restarting"||m==="autorestarting"||m==="dead")&&(n=null,s=!0,e(m==="dead"?"dead":"restarted"))},o=(p,m)=>{let d=t.status==="dead"||s&&m==="connecting";s&&(s=m!=="connected"),(m==="connected"?a:!a&&!d)&&(a=!a,e(a?"lost":"found"))},l=(p,{header:m,parent_header:d})=>{let u="msg_type"in d?d.msg_type:null;if(m.msg_type==="comm_msg"||m.msg_type==="status"&&u){let h=n!==null&&n!==m.session;n=m.session,u==="shutdown_request"&&!s?e("ending"):h&&e("restarted")}},c=()=>e("dead");return t.statusChanged.connect(i),t.connectionStatusChanged.connect(o),t.iopubMessage.connect(l),t.disposed.connect(c),()=>{t.statusChanged.disconnect(i),t.connectionStatusChanged.disconnect(o),t.iopubMessage.disconnect(l),t.disposed.disconnect(c)}}var M=class extends Error{},z=class{constructor(e){this.send=e;this.waiting=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0}request(e,n,a=()=>{}){let s=`${this.prefix}-${++this.count}`;return new Promise((i,o)=>{this.send({...n,id:s,action:e}),this.waiting.set(s,{resolve:i,reject:o,onProgress:a})})}receive(e){let{id:n,result:a,error:s,progress:i}=e??{},o=typeof n=="string"?this.waiting.get(n):void 0;if(typeof i=="string")return o?.onProgress(i);this.waiting.delete(n),typeof s=="string"?o?.reject(new Error(s)):o?.resolve(a)}abandonRequests(){this.waiting.forEach(e=>e.reject(new M)),this.waiting.clear()}};var q=class{constructor(e,n){this.refresh=e;this.leastWaitMs=n;this.previous=0;this.seconds=0;this.finishedAt=0}get notice(){return this.rest===0?null:`This heap is slow to walk (${this.seconds.toFixed(1)} s), so the report refreshes less often: every ${Math.ceil(this.rest)} s at most. \u21BB refreshes at once.`}record(e){this.seconds=e>1?e:Math.min(e,this.previous),this.previous=e,this.finishedAt=performance.now()}request(){this.cancel();let e=Math.max(this.finishedAt+this.rest*1e3-performance.now(),this.leastWaitMs);e>0?this.timer=setTimeout(this.refresh,e):this.refresh()}cancel(){clearTimeout(this.timer)}reset(){this.cancel(),this.previous=this.seconds=0}get rest(){return this.seconds>.5?this.seconds*10:0}};var de="%pip install /path/to/the/clone",Ge={"no document":"Open a notebook or a console to see its arrays.",none:"This document has no kernel. Select a Python kernel to see its arrays.",ending:"The kernel is restarting or shutting down.",dead:"The kernel has stopped. Restart it to see its arrays.",gone:"Its kernel has gone. Run the cell again for current figures.","not python":"This kernel is not Python. Switch to a Python kernel to see its arrays.","not installed":`This kernel cannot load jupyter-arraymem. Install it from a clone of its repository: ${de}`,outdated:`This kernel's jupyter-arraymem is too old. Install it from a newer clone, then restart the kernel: ${de}`,unloaded:"The extension was unloaded. To go on: %load_ext jupyter_arraymem"},Ie=["none","ending","dead","gone","unloaded"];function K(t=null){let{cells:e=[],places:n={},gauges:a=[]}=t??{};return{status:{kind:"old",now:null},page:t,cells:e,places:n,gauges:a,...{message:null,death:null,kernels:null}}}function ue(t,e){let n=t.message?.kind==="crash"?t.message:null;switch(e.kind){case"restarted":return{...K(),message:pe(t)??n};case"connecting":return{...t,status:{kind:"old",now:null},message:n};case"occupied":return t.status.now?t:{...t,status:{kind:"busy",now:null,seconds:null}};case"silence":return t.status.kind==="busy"?{...t,status:{...t.status,isSilent:!0}}:t;case"lost":return{...t,status:{kind:"connection lost",now:null},message:n};case"absent":{let{cause:a}=e,s=Ie.includes(a)?t:K(),i=a==="unloaded"?null:pe(t)??n;return{...s,status:{kind:"no kernel",now:null,cause:a},message:i}}case"news":return me(t,e.news);case"page":{let{page:a}=e,s=t.message?.kind==="failure"?null:t.message,i=a.moment.running&&t.gauges.length?void 0:a.gauges,{moment:o,cells:l,places:c}=a;return me({...t,page:a,message:s,places:c},{moment:o,cells:l,gauges:i})}case"death":{let a=n&&e.death&&!n.hasDevices;return{...t,death:e.death,message:a?null:t.message}}case"kernels":return{...t,kernels:{panel:e.panel,time:e.time}};case"message":{let{status:a}=t,s=e.message?.kind==="failure"&&a.kind==="live";return{...t,status:s?{kind:"old",now:a.now}:a,message:e.message}}}}function me(t,{moment:e,seconds:n,gauges:a,cells:s,places:i}){let{status:o,page:l,message:c}=t,p=o.now?.revision===e.revision&&o.now.running===e.running,m=p&&o.kind==="busy"&&n===void 0?o:null,d=e.running?{...m,kind:"busy",now:e,seconds:n??m?.seconds??null}:{kind:l?.moment.revision===e.revision?"live":"old",now:e};return{...t,status:d,cells:s??t.cells,places:{...t.places,...i},gauges:a??t.gauges,message:p||!(o.now||e.running)?c:null}}function pe({status:t,gauges:e}){if(t.kind!=="busy"||t.seconds===null)return null;let n=t.now?.cell?`cell ${t.now.cell}`:"a cell",a=e.map(({label:i,size:o,limit_size:l,course:c})=>`${i} ${o}${l&&` of ${l}`} (${c})`);return{kind:"crash",text:`The kernel ended in ${n}. Last seen: ${a.join("; ")}.`,hasDevices:e.length>1}}function b({status:t}){return t.now!==null}function O(t){return b(t)&&t.status.kind!=="busy"}function R({cell:t,time:e}){let n=new Date(e*1e3),a=n.toDateString()===new Date().toDateString(),s=n.toLocaleString([],{timeStyle:"short",dateStyle:a?void 0:"medium"});return t===null?s:`cell ${t}, ${s}`}function he({status:t,page:e}){let n=e?`As of ${R(e.moment)}.`:"";switch(t.kind){case"live":return e?.summary??"";case"busy":return e?`A cell is running. The rows are as of ${R(e.moment)}.`:"A cell is running. The rows come when the kernel is idle.";case"old":return!t.now||!e?`${n} Waiting for the kernel\u2026`.trim():t.now.revision===e.moment.revision?n:`${n} The kernel has moved on.`;case"no kernel":return`${n} ${Ge[t.cause]}`.trim();case"connection lost":return`${n} The connection to the server is lost.`.trim()}}var We=1500,F=class{constructor(e){this.options=e;this.query=()=>{throw new Error("The session has no view.")};this.onChange=()=>{};this.showsKernels=!1;this.request=null;this.isOwed=!1;this.channel=new z(n=>e.send(n)),this.pace=new q(()=>this.refresh(),e.settleMs),this.state=K(e.page)}get isWaiting(){return this.request!==null||this.isOwed&&b(this.state)}dispatch(e){["connecting","restarted","lost","absent"].includes(e.kind)&&(this.request=null,this.channel.abandonRequests(),this.pace.reset()),this.state=ue(this.state,e),this.onChange()}receive(e){e?.moment?this.hear(e,this.options.follows()):this.channel.receive(e)}async greet(){await this.channel.request("ping",{}).then(e=>this.hear({moment:e},!1),()=>{})}async askOfDeath(e=!1){await this.channel.request("death",{dismiss:e}).then(({death:n})=>this.dispatch({kind:"death",death:n}),()=>{})}async askOfKernels(){await this.channel.request("kernels",{}).then(e=>this.dispatch({kind:"kernels",panel:e,time:Date.now()/1e3}),e=>{if(!(e instanceof M)){let n={rows:[],notes:[e.message],deaths:[]};this.dispatch({kind:"kernels",panel:n,time:Date.now()/1e3})}})}want(){this.isOwed=!0,b(this.state)&&this.state.status.kind!=="busy"&&this.refresh(),this.onChange()}refresh(){this.pace.cancel(),this.request||this.ask()}hear(e,n){this.dispatch({kind:"news",news:e});let{status:a,page:s}=this.state;(e.next_in!==void 0||a.kind!=="busy")&&this.awaitReadings(e.next_in),a.kind==="busy"?this.pace.cancel():this.isOwed||e.moment.frees!==s?.moment.frees?this.refresh():a.kind==="old"&&n&&this.pace.request()}awaitReadings(e){if(clearTimeout(this.silence),e!==void 0){let n=2e3*e+We;this.silence=setTimeout(()=>this.dispatch({kind:"silence"}),n)}}async ask(){let e=this.request={};this.isOwed=!1,this.onChange(),this.showsKernels&&this.askOfKernels();let n=await this.channel.request("page",{query:this.query()}).then(a=>a.moment?{kind:"page",page:a}:{kind:"absent",cause:"outdated"},a=>a instanceof M?null:{kind:"message",message:{kind:"failure",text:a.message}});n&&this.request===e&&(this.request=null,this.pace.cancel(),this.pace.record(n.kind==="page"?n.page.seconds??0:0),this.dispatch(n),this.isOwed&&this.want())}};function r(t,{onclick:e,...n},...a){let s=document.createElement(t);for(let[i,o]of Object.entries(n))(typeof o=="string"||o===!0)&&s.setAttribute(i,o===!0?"":o);return s.onclick=e??null,s.append(...fe(a)),s}function y(t,...e){return r("button",{type:"button",...t},...e)}function w(t,e,...n){return y({...e,onclick:s=>{s.stopPropagation(),t&&e.onclick?.(s)},"aria-disabled":!t&&"true"},...n)}function $(t,e,...n){return w(t,{...e,onclick:s=>{Ve(),e.onclick?.(s)}},...n)}function Ve(){let t=new AbortController,e=n=>{n.detail>1?(n.preventDefault(),n.stopImmediatePropagation()):t.abort()};for(let n of["mousedown","mouseup","click","dblclick"])window.addEventListener(n,e,{capture:!0,signal:t.signal})}function x(t,e){return`${(100*t/(e||1)).toFixed(2)}%`}function L(t,...e){let n=fe(e),a=[...t.childNodes],s=n.map(i=>{let o=a.findIndex(c=>ge(c)===ge(i)),[l]=o<0?[]:a.splice(o,1);return l?Ue(l,i):i});a.forEach(i=>i.remove()),s.forEach((i,o)=>{t.childNodes[o]!==i&&t.insertBefore(i,t.childNodes[o]??null)})}function fe(t){return t.flat().filter(e=>!!e).map(e=>typeof e=="string"?document.createTextNode(e):e)}function ge(t){return`${t.nodeName} ${t instanceof HTMLElement?t.dataset.key??"":""}`}function Ue(t,e){if(t instanceof HTMLElement&&e instanceof HTMLElement){for(let n of t.getAttributeNames().filter(a=>!e.hasAttribute(a)))t.removeAttribute(n);for(let{name:n,value:a}of e.attributes)t.getAttribute(n)!==a&&t.setAttribute(n,a);t.onclick=e.onclick,L(t,[...e.childNodes])}else t.nodeValue!==e.nodeValue&&(t.nodeValue=e.nodeValue);return t}function N(t){return r("span",{class:`am-swatch am-fill-${t}`,"aria-hidden":"true"})}function G(){return r("span",{class:"am-badge",title:"Has grown in cell after cell"},"\u2197 growing")}function S(t,e,n="disclosure"){return y({class:"am-disclosure","data-key":n,"aria-expanded":String(t),"aria-label":e})}function P(t,e,n){if(e===null||!n.host)return t;let a=()=>n.reveal(e);return w(!0,{class:"am-link",title:`Go to cell ${e}`,onclick:a},t)}function B({page:t,size:e,total:n},a,s,i=""){if(n<=e)return null;let o=Math.min((t+1)*e,n),l=(c,p,m,d)=>w(d,{class:"am-small","data-key":p,"aria-label":`${p} ${a}`,onclick:()=>s(m)},c);return r("div",{class:"am-pager am-muted","data-key":"pager"},l("\u2039","Previous",t-1,t>0),r("span",{},`${t*e+1}\u2013${o} of ${n.toLocaleString("en")}${i}`),l("\u203A","Next",t+1,o<n))}function C({state:t}){let e=t.status.kind==="busy"?"the cell to end":"the kernel",n=b(t)?`Waiting for ${e}\u2026`:"This needs the kernel.";return r("div",{class:"am-muted am-note"},n)}function D(t,e){let n=Math.max(1,...t);return Math.max(n,...e.map(a=>a&&n>=.25*a?a:0))}function ve({devices:t,process:e,gauges:n}){let a=o=>n.find(l=>l.label===o)?.limit??null,s=[...t.map(o=>Ye(o,a(o.name))),...e?[Qe(e,a("process"))]:[]],i=D(s.map(({segments:o})=>o.reduce((l,{nbytes:c})=>l+c,0)),s.map(o=>o.limit));return s.map(o=>Xe(o,i))}function Ye(t,e){let n={fill:"unknown",label:"In use, but in no array",size:""};return{name:t.name,figure:[r("strong",{},t.size),r("span",{class:"am-muted"}," in arrays")],segments:[...t.parts.map(a=>({...a,fill:a.holder})),...t.unexplained>0?[{...n,nbytes:t.unexplained}]:[]],limit:e,remarks:[t.allocator,t.peak,t.driver]}}function Qe({size:t,parts:e,peak:n,workers:a,meanings:s=[]},i){let o=e.map(l=>({...l,fill:`part-${l.name}`}));return{name:"process",figure:[r("strong",{},t)],segments:o,limit:i,remarks:[a,...s,n]}}function Xe({name:t,figure:e,segments:n,limit:a,remarks:s},i){let o=n.filter(p=>p.size),l=o.map(({label:p,size:m})=>`${p} ${m}`).join(", "),c=Math.min(a??i,i);return r("section",{class:"am-device","data-key":`bar ${t}`},r("div",{class:"am-spread"},r("strong",{},t),r("span",{},e)),r("div",{class:"am-bar",style:`width: ${x(c,i)}`,role:"img","aria-label":`${t}: ${l}`},n.map(({fill:p,label:m,nbytes:d,size:u})=>r("span",{class:`am-fill-${p}`,style:`width: ${x(d,c)}`,title:u?`${m}: ${u}`:m}))),r("div",{class:"am-legend"},o.map(({fill:p,label:m,size:d})=>r("span",{},N(p),r("span",{class:"am-muted"},m),d))),s.map(p=>p&&r("div",{class:"am-muted am-remark"},p)))}var Je=8,ee=1.25;function be(t){let{status:e,page:n,cells:a,gauges:s}=t.state,i=e.kind==="busy"?e.seconds:null,o=i!==null,l=s.find(g=>g.device===t.expansion.device)??Ze(s);if(!l||!(o||a.length))return null;let c=[l.nbytes,...l.points,...a.map(g=>g.uses[l.device]?.peak??0)],p=ee*D(c,[l.limit]),m=a.reduce((g,k)=>(k.nbytes??-1)>(g?.nbytes??-1)?k:g,null),d=Math.ceil(a.length/(Je-(o?3:0))),u=e.kind==="busy"&&!!e.isSilent,h=o&&!u||e.kind==="live",f=o&&u?"when last read":"in use";return r("section",{class:`am-chart ${h?"":"am-dated"}`,"data-key":"chart","aria-label":"Chart"},r("div",{class:"am-gauges"},s.map(g=>et(g,g===l,f,t))),r("div",{class:"am-plot"},te(l,p),a.map((g,k)=>{let T=(a.length-1-k)%d===0;return tt(g,l,p,m?.nbytes??0,T,t)}),o&&nt(l,p,e.now?.cell??null,i)),r("div",{class:"am-legend am-muted"},o&&r("span",{class:"am-course"},l.course),o&&u&&r("span",{},`No reading since ${W(i)} into the cell`),a.length>0&&[I("after","after each cell"),I("peak","peak"),I("arrays",m?`arrays, up to ${m.size}`:"arrays")],a.some(g=>g.nbytes===null)&&I("unmeasured","not measured")),!!n?.growing.length&&r("div",{class:"am-growing"},G(),r("code",{},n.growing.join(", "))))}function Ze(t){return t.slice(0,-1).filter(n=>n.nbytes>0).sort((n,a)=>a.nbytes-n.nbytes)[0]??t[t.length-1]}function et(t,e,n,a){let s=()=>{a.expansion.device=t.device,a.render()};return y({class:"am-gauge","data-key":`gauge ${t.device}`,"aria-pressed":String(e),onclick:s},`${t.label} `,r("strong",{"data-live":t.device},t.size),r("span",{class:"am-muted"},` ${n}`))}function te({limit:t,limit_size:e},n){if(!t)return null;let a=t<=n;return r("div",{class:"am-limit","data-key":"limit"},r("div",{class:a?"am-near":"",style:`height: ${a?x(n-t,n):"auto"}`},`limit ${e}${a?"":" \u2191"}`))}function tt({cell:t,nbytes:e,size:n,uses:a},{device:s,label:i},o,l,c,p){let m=a[s],{cells:d}=p.state,u=(f,g,k)=>r("span",{class:`am-${f}`,style:`height: ${x(g,k)}`}),h=`Cell ${t}: ${i} ${m?.text??"not measured"}; arrays ${n}`;return y({class:"am-column","data-key":`cell ${t}`,"data-cell":String(t),tabindex:t===d[d.length-1]?.cell?"0":"-1",title:h,"aria-label":h,onclick:()=>p.reveal(t)},r("span",{class:"am-use"},m?[u("peak",m.peak,o),u("after",m.after,o)]:u("unmeasured",1,1)),r("span",{class:"am-strip"},e===null?u("unmeasured",1,1):u("arrays",e,l)),r("span",{class:"am-number"},c&&String(t)))}function nt({points:t},e,n,a){let s=W(a);return ne(t.map((i,o)=>[o/(t.length-1||1),i]),e,n===null?s:`cell ${n}, ${s}`)}function ne(t,e,n){let a=t.map(([s,i])=>`${x(s,1)} ${x(e-i,e)}`);return r("div",{class:"am-running","data-key":"running"},r("span",{class:"am-use"},r("span",{class:"am-curve",style:`clip-path: polygon(0 100%, ${a.join()}, 100% 100%)`})),r("span",{class:"am-strip"}),r("span",{class:"am-number"},n))}function W(t){return t<120?`${Math.floor(t)} s`:`${Math.floor(t/60)} min`}function I(t,e){return r("span",{},r("span",{class:`am-swatch am-${t}`}),e)}var at=/^(.*?:) (%(?:live_arrays|config|pip|load_ext) .*)$/s;function H(t,{host:e}){let n=e?.insert;return r("div",{class:"am-code"},r("pre",{},t),r("span",{class:"am-buttons"},w(!0,{class:"am-small",onclick:rt},"Copy"),n&&$(!0,{class:"am-small",title:"Add it as a new cell, without running it",onclick:()=>n(t)},"Insert")))}function v(t,e){let[,n,a]=at.exec(t)??[];return a?[n,H(a,e)]:[t]}function rt({target:t}){let e=t.closest(".am-code")?.querySelector("pre");e&&(getSelection()?.selectAllChildren(e),document.execCommand("copy"))}var st={holders:[],libraries:[],devices:[],minSize:0,search:"",sort:"holds",top:0},it=2e3,V=class{constructor(e){this.mode="part";this.listPage=0;this.parts=new Map;this.why=new Set;this.isExplained=e<=it}close({key:e,path:n}){for(let a of this.parts.has(e)?this.why:[])a!==n&&a.startsWith(n)&&this.why.delete(a);return this.parts.delete(e)}choose(e){this.mode=e,this.parts.clear(),this.why.clear()}},U=class{constructor(e){this.roots=new Map;this.pages=new Map;this.closedGroups=new Set;this.groupsInFull=new Set;this.hasFigures=!0;this.device=null;this.narrowing={...st,...e}}narrow(e){this.narrowing={...this.narrowing,...e},this.pages.clear()}query(){let e=[...this.roots];return{...this.narrowing,pages:[...this.pages],open:e.flatMap(([n,a])=>a.mode==="list"?[[n,a.listPage]]:[]),details:e.map(([n,{mode:a,parts:s,why:i,isExplained:o}])=>({root:n,by:a==="list"?null:a,parts:[...s],why:o?[...i,n]:[...i]}))}}};function A(t,e){return!t.delete(e)&&t.add(e).has(e)}var Y=class{constructor(e,n){this.session=e;this.render=n;this.question=null}ask(e){this.session.dispatch({kind:"message",message:null}),this.send({root:e,plan:null,wasConfirmed:!1})}forget(){this.question=null}cancel(){if(this.question&&ye(this.question)){let{root:e}=this.question;this.question=null,this.render(e===null?"free":`free ${e}`)}}confirmation(e,n){if(this.question?.root!==e)return null;let{plan:a,wasConfirmed:s,revision:i}=this.question,o=a!==null&&i!==n.state.status.now?.revision,l=()=>{this.send({root:e,plan:null,wasConfirmed:!0},a)};return r("div",{class:"am-confirm","data-key":"question",role:"alertdialog","aria-label":"What goes"},o&&r("div",{},r("strong",{},"This is from before the last change. Confirm checks it again.")),a?ot(a,s&&!o,n):r("div",{},s?"Freeing\u2026":"Waiting for the kernel\u2026"),r("div",{class:"am-buttons","data-key":"buttons"},a&&$(O(n.state),{class:"am-primary","data-key":"confirm",onclick:l},"Confirm"),ye(this.question)&&y({"data-key":"cancel",onclick:()=>this.cancel()},"Cancel")))}async send(e,n){this.question=e,this.render();let s={targets:e.root===null?[]:[e.root],confirmed:n?.dropped,offer:n?.offer};try{let i=await this.session.channel.request("free",s);i.done?this.finish(e,{kind:"result",text:i.result}):i.givesBack?this.question===e&&(e.plan=i,e.revision=this.session.state.status.now?.revision,this.render("confirm")):(this.finish(e,{kind:"result",text:"There is nothing to free any more."}),this.session.refresh())}catch(i){i instanceof M||(this.finish(e,{kind:"refusal",text:i.message}),this.session.refresh())}}finish(e,n){this.question=this.question===e?null:this.question,this.session.dispatch({kind:"message",message:n}),this.render("message")}};function ye({plan:t,wasConfirmed:e}){return t!==null||!e}function ot(t,e,n){let a=t.droppedText?["This drops ",r("code",{},t.droppedText)," and gives back "]:["This collects the garbage and gives back "];return[e&&r("div",{},r("strong",{},"What would go has changed since you were asked.")),r("div",{},a,r("strong",{},t.size),". Your variables stay."),...t.notes.map(s=>r("div",{},v(s,n)))]}function xe(t,e,n,a){let{state:s,freeing:i,expansion:o}=a,{status:l,page:c,message:p}=s,m=l.kind==="live",d={class:"am-primary","data-key":"free",onclick:()=>i.ask(null)};return[r("div",{class:"am-spread","data-key":"title"},c&&r("span",{class:"am-fold",onclick:()=>{o.hasFigures=!o.hasFigures,a.render()}},S(o.hasFigures,"Bars and chart")),r("strong",{class:"am-title",title:t},t),r("span",{class:"am-state",title:c?`As of ${R(c.moment)}`:void 0},l.kind),n,w(b(s),{class:"am-small",title:"Refresh","aria-label":"Refresh",onclick:e},"\u21BB")),r("div",{class:"am-spread am-headline","data-key":"headline"},c&&$(O(s)&&c.releasable!==null,d,m&&c.releasable?`Free ${c.releasable}`:"Free"),r("div",{},v(he(s),a))),r("div",{class:p?`am-${p.kind}`:"","data-key":"message",role:"status",tabindex:"-1"},p&&v(p.text,a)),i.confirmation(null,a)]}function ke(t,e,n){let{title:a,lines:s,cell:i,cell_id:o}=t,{host:l,state:c}=n,p=()=>{if(i!==null&&!l?.reveal(i,{id:o})){let d=`Cell ${i} is not in this document any more.`;e.dispatch({kind:"message",message:{kind:"refusal",text:d}})}},m=()=>{e.dispatch({kind:"death",death:null}),e.askOfDeath(!0)};return r("section",{class:"am-death","data-key":"death","aria-label":"A kernel that died"},r("strong",{},a),lt(t),s.map(d=>r("div",{},v(d,n))),r("div",{class:"am-buttons"},i!==null&&o!==""&&w(!0,{class:"am-small",onclick:p},"Go to the cell"),$(b(c),{class:"am-small",onclick:m},"Dismiss")))}function lt({readings:t,limit:e,limit_size:n}){let[a]=t[t.length-1]??[0];if(t.length<3||!a)return null;let s=t.map(([,l])=>l),i=ee*D(s,[e]),o=`Memory in the cell's ${W(a/1e3)}`;return r("div",{class:"am-plot",role:"img","aria-label":o},te({limit:e,limit_size:n},i),ne(t.map(([l,c])=>[l/a,c]),i,o))}function we(t,e){let{kernels:n}=e.state,a=t.showsKernels,s=()=>{t.showsKernels=!a,!a&&b(e.state)&&t.askOfKernels(),e.render()},i=o=>r("div",{class:"am-muted am-remark"},v(o,e));return r("section",{class:"am-kernels","data-key":"kernels","aria-label":"Your kernels"},r("div",{class:"am-group-title",onclick:s},S(a,"Your kernels"),r("strong",{},"Your kernels"),a&&n&&r("span",{class:"am-muted"},`as of ${R({cell:null,...n})}`)),a&&(n?r("div",{class:"am-program-body"},r("ul",{},n.panel.rows.map(ct)),n.panel.notes.map(i),n.panel.deaths.length>0&&r("strong",{},"Ended without shutting down"),n.panel.deaths.map(i)):C(e)))}function ct({pid:t,notebook:e,path:n,size:a,workers:s,gpu:i,idle:o,roots:l}){let c=[`pid ${t}`,/^\d|^unknown/.test(o)?`idle ${o}`:o,s&&`workers ${s}`,i&&`GPU ${i}`];return r("li",{class:"am-kernel","data-key":`kernel ${t}`},r("div",{class:"am-spread"},r("span",{title:n},n?e:"Unknown notebook"),r("strong",{},a)),r("div",{class:"am-muted"},c.filter(Boolean).join(" \xB7 ")),l&&r("div",{class:"am-muted"},`arrays: ${l}`))}var Se={ArrowUp:-1,ArrowDown:1},ae={ArrowLeft:"false",ArrowRight:"true"},dt={ArrowLeft:-1,ArrowRight:1,Home:-1/0,End:1/0},re=["Enter"," "];function $e(t,e){let n=!1,a=l=>{let{target:c,key:p}=l,m=c instanceof HTMLElement&&t.contains(c);if(re.includes(p)&&!(l.repeat&&p===" ")&&(n=m&&!l.repeat&&!Ee(l)),!!m){if(Ee(l)){p==="Enter"&&e.handOver(l)&&(l.preventDefault(),l.stopPropagation());return}l.stopPropagation(),p==="Escape"?e.onEscape():c.matches(".am-disclosure")?mt(t,c,l):c.matches(".am-column")&&pt(t,c,l)}},s=l=>{let{target:c,key:p}=l;c instanceof HTMLButtonElement&&t.contains(c)&&re.includes(p)&&!n&&l.preventDefault()},i=new AbortController,o={capture:!0,signal:i.signal};return window.addEventListener("keydown",a,o),window.addEventListener("keypress",s,o),window.addEventListener("keyup",s,o),()=>i.abort()}function Ee({ctrlKey:t,metaKey:e,altKey:n,shiftKey:a,key:s,target:i}){let o=s===" "&&i instanceof HTMLInputElement;return t||e||n||a&&re.includes(s)&&!o}function mt(t,e,n){let{key:a}=n;if(a in Se||a in ae){n.preventDefault();let s=[...t.querySelectorAll(".am-disclosure")];s[s.indexOf(e)+(Se[a]??0)]?.focus(),a in ae&&e.getAttribute("aria-expanded")!==ae[a]&&e.click()}}function pt(t,e,n){let a=[...t.querySelectorAll(".am-column")],s=dt[n.key];s!==void 0?(n.preventDefault(),a[Math.max(0,Math.min(a.indexOf(e)+s,a.length-1))]?.focus()):n.key==="Tab"&&a[a.length-1]?.focus()}function Me(t,e){let{title:n,size:a,about:s,rows:i,advice:o}=t,{closedGroups:l}=e.expansion,c=!l.has(n),p=()=>{A(l,n),e.render()},m=i.reduce((u,h)=>u+h.nbytes,0),d=i.map(u=>`${u.what} ${u.size}`).join(", ");return r("section",{class:"am-program","data-key":n,"aria-label":n},r("div",{class:"am-group-title",onclick:p},S(c,n),r("strong",{},n),r("strong",{class:"am-holds"},a)),c&&r("div",{class:"am-program-body"},r("div",{class:"am-muted am-remark"},s),r("div",{class:"am-bar",role:"img","aria-label":`${n}: ${d}`},i.map((u,h)=>r("span",{class:`am-fill-${Ce(u,h)}`,style:`width: ${x(u.nbytes,m)}`,title:`${u.what}: ${u.size}`}))),r("ul",{},i.map((u,h)=>ut(u,Ce(u,h),e))),o.map(u=>r("div",{class:"am-advice"},v(u,e)))))}function Ce(t,e){return t.place||t.layer?`peak-${e}`:"unknown"}function ut(t,e,n){let a=[t.layer,t.phase&&`(${t.phase})`].filter(Boolean).join(" ");return r("li",{class:"am-peak-part"},N(e),r("span",{class:"am-name"},r("code",{},t.what),r("span",{},a)),r("span",{class:"am-holds"},t.size),r("span",{class:"am-about am-muted",title:t.source},P(t.place,t.cell,n)," ",r("code",{},t.source)))}function j(t,e,n){let[,a]=e?.reasons.find(([i])=>i===t)??[],s=typeof a=="object"?ht(a,n):a&&[v(a,n)];return r("div",{class:"am-reason","data-key":`reason ${t}`},s?s.map(i=>r("div",{},i)):C(n))}function ht(t,e){let n=(i,o)=>[r("span",{class:"am-muted"},`${i} `),r("code",{},o)],a=[...t.paths.map(i=>n("Held by",i)),...t.made?[n("Made in",t.made)]:[]];if(e.state.status.kind==="no kernel")return[...a,["Remedies need the kernel."]];let s=[...a,...t.remedies.map(({leadIn:i,code:o})=>[`${i}:`,H(o,e)]),...t.notes.map(i=>v(i,e)),...t.command?[[`${t.leadIn}:`,H(t.command,e)]]:[]];return s.length?s:[["There is no remedy for this alone."]]}var gt=5,ft=.02,se=[211,168,36,275,345,100];function Te(t,e){let n=[...Le(_(t),ft*t.nbytes,0,0)],a=Math.max(0,...n.map(({level:o})=>o+1)),s=({way:o,label:l,title:c,size:p,left:m,nbytes:d,level:u,hue:h})=>{let g=`${`left: ${x(m,t.nbytes)}; width: ${x(d,t.nbytes)}`}; --level: ${u}; --hue: ${h??se[0]}`,k=r("span",{},l,r("span",{},` ${p}`));return r("span",{class:p?"":"am-rest",style:g,title:c,onclick:()=>e(o)},k)},i={class:"am-icicle","data-key":"icicle",style:`--levels: ${a}`};return a?r("div",{...i,"aria-hidden":"true"},n.map(s)):null}function*Le(t,e,n,a,s){let i=t[t.length-1];if(!i?.count||a===gt)return;let o=(i.children??[]).filter(m=>m.nbytes>=e),l=n;for(let[m,d]of o.entries()){let{name:u,size:h,nbytes:f}=d,g={way:[...t,..._(d)],hue:s??se[m%se.length]};yield{...g,label:vt(u),title:`${d.path||u}: ${h}`,size:h,left:l,nbytes:f,level:a},yield*Le(g.way,e,l,a+1,g.hue),l+=f}let[c,p]=[i.count-o.length,n+i.nbytes-l];if(p>=e){let m=`${c.toLocaleString("en")} ${o.length?"more":"parts"}`;yield{way:t,label:m,title:`${i.path||i.name}: ${m}`,size:"",left:l,nbytes:p,level:a,hue:s}}}function _(t){let e=t.count===1&&t.children?.[0];return[t,...e?_(e):[]]}function vt(t){return t.replace(/^\[(?:[\w.]+\()?'([^']*)'\)?\]$|^\./,"$1")}function Re({top:t,notes:e},n,a,s){let i=d=>{let u=d.filter(h=>h.count>0);u.forEach(({key:h})=>a.parts.set(h,a.parts.get(h)??0)),u.some(h=>!h.children)&&s.ask()},o=d=>`part ${n.root} ${d.key}`,l=d=>A(a.why,d)?s.ask():s.render(),c=d=>{let u=f=>{a.parts.set(d.key,f),s.ask()},h=`parts of ${d.path||d.name}`;return r("div",{class:"am-below","data-key":"below"},d.children?r("ul",{},d.children.map(p)):C(s),d.paging&&B(d.paging,h,u,`; ${d.rest} more`))},p=d=>{let{key:u,path:h,name:f,size:g,about:k,count:T,nbytes:E}=d,oe=T>0&&a.parts.has(u),Z=a.why.has(h),ze=()=>{if(T===0&&h)return l(h);a.close(d)||i(_(d)),s.render()},qe={class:"am-why",title:"Remedies","aria-label":`Remedies for ${h}`,"aria-expanded":String(Z)};return r("li",{"data-key":u},r("div",{class:`am-part ${T?"":"am-leaf"}`,"data-part":h||f,title:h,onclick:ze},T>0?S(oe,`Parts of ${h||f}`,o(d)):S(Z,`Why ${h||f} is alive`,o(d)),r("span",{class:"am-label"},r("code",{},f),k&&r("span",{class:"am-muted"},` ${k}`)),T>0&&h&&w(!0,{...qe,onclick:()=>l(h)},"\u22EE"),r("span",{class:"am-share"},r("span",{style:`width: ${x(E,t.nbytes)}`})),r("span",{class:"am-holds"},g)),Z&&j(h,n,s),oe&&c(d))};return a.parts.has(t.key)||_(t).forEach(({key:d,children:u})=>u&&a.parts.set(d,0)),r("div",{class:"am-tree","data-key":"tree"},Te(t,d=>{i(d),s.render(o(d[d.length-1]??t))}),e.map(d=>r("div",{class:"am-muted am-note"},d)),t.count>0&&c(t))}var bt=[["part","Parts"],["role","Roles"],["dtype","Dtypes"],["device","Devices"],["list","List"]];function Oe(t,e,n){let a=n.state.page?.details.find(({root:i})=>i===t.name),s=e.mode==="list"?wt:kt;return r("div",{class:"am-inside","data-key":"inside"},(t.count>1||e.mode!=="part")&&xt(e,n),a?[s(t,a,e,n),yt(t,a,e,n)]:C(n))}function yt(t,e,n,a){let s=()=>{n.isExplained=!0,a.ask()};return n.isExplained?j(t.name,e,a):r("div",{class:"am-note"},y({class:"am-small",onclick:s},"Find remedies"))}function xt(t,e){let n=(e.state.page?.devices.length??0)>1;return r("div",{class:"am-modes","data-key":"modes",role:"group","aria-label":"Show by"},bt.filter(([a])=>a!=="device"||n||t.mode===a).map(([a,s])=>{let i=()=>{t.choose(a),e.ask()};return y({"data-key":a,"aria-pressed":String(t.mode===a),onclick:i},s)}))}function kt(t,e,n,a){return typeof e.tree=="string"?r("div",{class:"am-note"},v(e.tree,a)):e.tree?.by===n.mode?Re(e.tree,e,n,a):C(a)}function wt(t,e,n,a){let s=i=>{n.listPage=i,a.ask()};return t.paging?r("div",{"data-key":"list"},r("ul",{},t.buffers?.map(i=>St(i,e,n,a))),B(t.paging,`buffers of ${t.label}`,s)):C(a)}function St(t,e,n,a){let{id:s,path:i,size:o,library:l,type:c,devices:p,cell:m}=t,d=()=>A(n.why,s)?a.ask():a.render();return r("li",{"data-key":`buffer ${s}`,"data-buffer":s},r("div",{class:"am-buffer",onclick:d},S(n.why.has(s),`Why ${i} is alive`),r("code",{},i),r("span",{class:"am-holds"},o),r("span",{class:"am-about am-muted"},`${l} ${c} \xB7 ${p}`,m!==null&&[" \xB7 ",P(`cell ${m}`,m,a)])),n.why.has(s)&&j(s,e,a))}var He=["traceback","output","garbage"],ie=8;function Ae(t,e){let n=({holder:a})=>He.includes(a)?0:1;return[...t].sort((a,s)=>n(a)-n(s)).map(a=>$t(a,e))}function Et({holder:t,rows:e,paging:n,small:a}){let s=n.total-(a?.count??0);return n.page>0?null:He.includes(t)&&s>ie?[ie,`Show ${(n.total-ie).toLocaleString("en")} more`]:a&&s<=e.length?[s,`Show ${a.text}`]:null}function $t(t,e){let{holder:n,title:a,size:s,rows:i,paging:o}=t,{closedGroups:l,groupsInFull:c,pages:p}=e.expansion,m=g=>()=>{A(g,n),e.render()},d=g=>{p.set(n,g),e.ask()},u=!l.has(n),[h,f]=!c.has(n)&&Et(t)||[i.length,null];return r("section",{class:"am-group","data-key":`group ${n}`,"aria-label":a},r("div",{class:"am-group-title",onclick:m(l)},S(u,a),r("strong",{},N(n),a),r("strong",{class:"am-holds"},s)),u&&[r("ul",{},i.slice(0,h).map(g=>Ct(g,e))),f?r("div",{class:"am-pager"},y({class:"am-link",onclick:m(c)},f)):B(o,`roots of ${a}`,d)])}function Ct(t,e){let{expansion:n,freeing:a,state:s}=e,i=n.roots.get(t.name),o=()=>{n.roots.delete(t.name)?e.render():(n.roots.set(t.name,new V(t.count)),e.ask())},l=t.parts||`${t.count.toLocaleString("en")} buffers, largest ${t.largest}`,c=[t.takes,t.python,t.count>1?l:t.largest].filter(Boolean).join("; ");return r("li",{"data-key":`root ${t.name}`,"data-root":t.name,"data-holder":t.holder},r("div",{class:"am-root",onclick:o},S(i!==void 0,`Buffers of ${t.label}`),r("span",{class:"am-name",title:t.label},r("code",{},P(t.label,t.cell,e)),t.growing&&G()),r("span",{class:"am-about am-muted",title:c},c),r("span",{class:"am-holds",title:"The bytes of its buffers"},t.holds),r("span",{class:"am-frees am-muted",title:"How much of that freeing it gives back"},t.frees&&`frees ${t.frees}`),t.freeable&&$(O(s),{class:"am-small am-row-action","data-key":`free ${t.name}`,"aria-label":`${t.label}: Free`,onclick:()=>a.ask(t.name)},"Free")),a.confirmation(t.name,e),i&&Oe(t,i,e))}var Q=class{constructor(e,n){this.session=e;this.render=n;this.search=null}forget(){this.search=null}button(e){let n={class:"am-small","data-key":"savings",title:"List what could be saved. This reads values, and changes nothing",onclick:()=>{this.ask()}};return $(O(e.state)&&!this.search?.isRunning,n,"Savings")}panel(e){if(!this.search)return null;let{found:n}=this.search,a=()=>{this.forget(),e.render("savings")};return r("section",{class:"am-reason am-savings","data-key":"savings panel","aria-label":"Savings"},r("div",{class:"am-spread"},r("strong",{},v(typeof n=="string"?n:n.panel.summary,e)),w(!0,{class:"am-small","aria-label":"Close savings",onclick:a},"\xD7")),typeof n=="object"&&Mt(n,e))}async ask(){let e=this.search={found:"Looking for savings\u2026",isRunning:!0},n=s=>{e.found=s,this.render()};this.render();let a=await this.session.channel.request("savings",{},n).catch(s=>s instanceof M?"No answer came.":s.message);e.isRunning=!1,n(a)}};function Mt({panel:t,moment:e},n){let{status:a}=n.state,s=a.kind==="busy"||a.now?.revision!==e.revision,i=`This is as of ${R(e)}, and values may have changed. Click Savings again.`;return[s&&r("div",{class:"am-confirm","data-key":"dated"},i),...t.groups.map(o=>Tt(o,n)),...t.notes.map(o=>r("div",{class:"am-muted"},v(o,n)))]}function Tt({title:t,size:e,savings:n},a){return r("div",{class:"am-saving-group","data-key":t},r("div",{class:"am-spread"},r("strong",{},t),r("strong",{},e)),n.map(({leadIn:s,code:i})=>r("div",{},`${s}:`,H(i,a))))}var Ne=`.arraymem-view {
  --am-text: var(--jp-ui-font-color1, currentColor);
  --am-muted: var(--jp-ui-font-color2, #767676);
  --am-surface: var(--jp-layout-color1, transparent);
  --am-line: rgb(128 128 128 / 25%);
  --am-tint: rgb(128 128 128 / 10%);
  --am-accent: var(--jp-brand-color1, #1976d2);
  --am-warn: #e39b2d;
  --am-bad: #d6584f;
  --am-ink: rgb(255 255 255 / 55%);

  container-type: inline-size;
  color: var(--am-text);
  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;
}

.arraymem-live .arraymem-view {
  min-width: 240px;
  max-width: 860px;
  margin: 4px 0;
  border: 1px solid var(--am-line);
  border-radius: 6px;
}

.arraymem-live .am-body {
  max-height: 560px;
  overflow-y: auto;
}

.arraymem-view * {
  box-sizing: border-box;
}
.arraymem-view ul {
  margin: 0;
  padding: 0;
  list-style: none;
}
.arraymem-view strong {
  font-weight: 600;
}
.arraymem-view .am-muted {
  color: var(--am-muted);
}
.arraymem-view :focus-visible {
  outline: 2px solid var(--am-accent);
  outline-offset: 1px;
}

.arraymem-view :is(code, pre) {
  margin: 0;
  padding: 0;
  border: 0;
  background: none;
  color: inherit;
  font: 12px / 1.5 var(--jp-code-font-family, monospace);
  overflow-wrap: anywhere;
}

.arraymem-view [hidden] {
  display: none;
}

.am-spread {
  display: flex;
  justify-content: space-between;
  align-items: center;
  gap: 8px;
}

/* A short cell passes without a flicker. */
.arraymem-view:not([data-state='live']) .am-dated {
  opacity: 0.7;
  transition: opacity 0.2s 0.4s;
}

/* Controls */

.arraymem-view :is(button, select, input) {
  min-width: 0;
  height: 26px;
  border: 1px solid var(--jp-border-color1, var(--am-line));
  border-radius: 4px;
  background: var(--am-surface);
  color: inherit;
  font: inherit;
}

.arraymem-view button {
  flex: none;
  padding: 0 10px;
  cursor: pointer;
  white-space: nowrap;
}
.arraymem-view button:hover {
  border-color: var(--am-accent);
}
.arraymem-view .am-small {
  height: 22px;
  padding: 0 7px;
  font-size: 12px;
}
.arraymem-view button[aria-disabled='true'] {
  opacity: 0.45;
  cursor: default;
}

.arraymem-view .am-primary:not([aria-disabled='true']) {
  border-color: transparent;
  background: #1f6fbe;
  color: #fff;
  font-weight: 600;
}

.arraymem-view :is(.am-link, .am-disclosure) {
  height: auto;
  padding: 0;
  border: 0;
  background: none;
}
.arraymem-view .am-link {
  color: var(--jp-content-link-color, var(--am-accent));
}
.arraymem-view .am-link:hover {
  text-decoration: underline;
}
.arraymem-view .am-disclosure {
  width: 16px;
  height: 20px;
  color: var(--am-muted);
}

.am-disclosure::before {
  content: '';
  display: block;
  width: 5px;
  height: 5px;
  margin-left: 3px;
  border: solid currentColor;
  border-width: 0 1.5px 1.5px 0;
  transform: rotate(-45deg);
}

.am-disclosure[aria-expanded='true']::before {
  transform: rotate(45deg);
}

.am-badge {
  padding: 0 6px;
  border-radius: 8px;
  background: rgb(214 88 79 / 22%);
  font-size: 11px;
  white-space: nowrap;
}

.am-buttons {
  display: flex;
  gap: 5px;
}

.arraymem-view .am-note {
  margin: 0;
  padding: 4px 12px;
  font-size: 12px;
  overflow-wrap: anywhere;
}

.am-code {
  display: flex;
  flex-wrap: wrap;
  justify-content: end;
  align-items: start;
  gap: 3px 8px;
  margin-top: 3px;
  padding: 3px 3px 3px 7px;
  border: 1px solid var(--am-line);
  border-radius: 4px;
  background: var(--am-surface);
  color: var(--am-text);
}
.arraymem-view .am-code pre {
  flex: 1 1 auto;
  padding-top: 2px;
  white-space: pre-wrap;
}

/* Head */

.am-head {
  position: relative;
  padding: 8px 12px;
  border-bottom: 1px solid var(--am-line);
}
#arraymem-sidebar .am-head {
  position: sticky;
  top: 0;
  z-index: 2;
  max-height: 70vh;
  overflow-y: auto;
  background: var(--am-surface);
}
#arraymem-sidebar {
  scroll-padding-top: 90px;
}

.arraymem-view[aria-busy='true'] .am-head::after {
  content: '';
  position: absolute;
  inset: auto 0 0;
  height: 2px;
  background: linear-gradient(90deg, transparent, var(--am-accent), transparent) 0 / 40% no-repeat;
  opacity: 0;
  animation: am-wait 1.2s 0.25s linear infinite;
}
@keyframes am-wait {
  from {
    opacity: 1;
    background-position: -70%;
  }
  to {
    opacity: 1;
    background-position: 170%;
  }
}

.am-fold {
  display: flex;
  margin: 0 -6px 0 -4px;
}
.am-title {
  flex: 1;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.am-state {
  --am-dot: var(--am-bad);
  color: var(--am-muted);
  font-size: 12px;
  white-space: nowrap;
}
.am-state::before {
  content: '';
  display: inline-block;
  width: 8px;
  height: 8px;
  margin-right: 5px;
  border-radius: 50%;
  background: var(--am-dot);
}
[data-state='live'] .am-state {
  --am-dot: #3fa45b;
}
[data-state='busy'] .am-state {
  --am-dot: var(--am-accent);
}
[data-state='old'] .am-state {
  --am-dot: var(--am-warn);
}

.am-headline {
  flex-direction: row-reverse;
  min-height: 37px;
  margin-top: 3px;
  overflow-wrap: anywhere;
}
.am-headline > div {
  flex: 1;
}
@container (max-width: 420px) {
  .am-headline {
    display: flow-root;
    min-height: 51px;
    margin-top: 6px;
    font-size: 12px;
  }
  .am-headline > button {
    float: right;
    margin-left: 8px;
  }
}

.am-confirm,
.am-result,
.am-refusal,
.am-crash,
.am-death,
.am-failure {
  --am-edge: var(--am-bad);
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 6px;
  margin-top: 6px;
  padding: 6px 10px;
  border-left: 3px solid var(--am-edge);
  border-radius: 4px;
  background: color-mix(in srgb, var(--am-edge) 14%, transparent);
  overflow-wrap: anywhere;
}
.am-death {
  --am-use: 44px;
  grid-column: 1 / -1;
  margin: 8px 12px 0;
}
.am-death .am-running {
  grid-template-rows: var(--am-use) 0 15px;
}
.am-confirm {
  --am-edge: var(--am-warn);
}
.am-result {
  --am-edge: #3fa45b;
}
.arraymem-view [role='status'] {
  outline: none;
}
li > .am-confirm {
  margin: 2px 12px 8px;
}

.am-toolbar {
  display: flex;
  flex-wrap: wrap;
  gap: 5px;
  padding: 0 12px 10px;
  font-size: 12px;
}
.am-toolbar input {
  flex: 6 1 280px;
  padding: 0 7px;
}
.am-toolbar select {
  flex: 1 1 100px;
}
.am-limits {
  display: flex;
  flex: 1 0 100%;
  flex-wrap: wrap;
  gap: 5px;
}
.am-limits:empty {
  display: none;
}
.arraymem-view .am-chip {
  border-color: var(--am-warn);
  border-radius: 11px;
  background: color-mix(in srgb, var(--am-warn) 14%, transparent);
}
`;var Pe=`/* Holders */

.am-fill-user {
  background: #3b82c4;
}
.am-fill-library {
  background:
    radial-gradient(var(--am-ink) 1px, transparent 1.5px) 0 0 / 4px 4px,
    #8b6fc0;
}
.am-fill-native {
  background: repeating-linear-gradient(90deg, var(--am-ink) 0 1px, transparent 1px 4px), #6b7f8c;
}
.am-fill-traceback {
  background:
    repeating-linear-gradient(45deg, var(--am-ink) 0 1px, transparent 1px 5px),
    repeating-linear-gradient(-45deg, var(--am-ink) 0 1px, transparent 1px 5px), #d6584f;
}
.am-fill-output {
  background: repeating-linear-gradient(-45deg, var(--am-ink) 0 2px, transparent 2px 6px), #e39b2d;
}
.am-fill-garbage {
  background: repeating-linear-gradient(0deg, var(--am-ink) 0 1px, transparent 1px 4px), #5aa469;
}
.am-fill-part-buffers {
  background: #1f8a8a;
}
.am-fill-part-python {
  background: repeating-linear-gradient(45deg, var(--am-ink) 0 1px, transparent 1px 4px), #c0609b;
}
.am-fill-part-mapped {
  background: repeating-linear-gradient(-45deg, var(--am-ink) 0 1px, transparent 1px 6px), #5f8fb0;
}
.am-fill-part-code {
  background: repeating-linear-gradient(90deg, var(--am-ink) 0 1px, transparent 1px 7px), #7d7466;
}
.am-fill-part-spare {
  background: repeating-linear-gradient(0deg, var(--am-ink) 0 2px, transparent 2px 5px), #8fae3c;
}
.am-fill-part-other,
.am-fill-unknown {
  background: rgb(128 128 128 / 35%);
  box-shadow: inset 0 0 0 1px #888;
}

.am-swatch {
  display: inline-block;
  width: 11px;
  height: 11px;
  margin-right: 6px;
  border-radius: 2px;
  vertical-align: -1px;
}

/* Bars */

.am-figures {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  padding-bottom: 10px;
}
.am-device,
.am-chart {
  padding: 8px 12px 0;
}

.am-bar {
  display: flex;
  gap: 1px;
  height: 14px;
  margin: 3px 0 4px;
  overflow: hidden;
  border-radius: 4px;
  background: var(--am-tint);
}
.am-bar > span {
  min-width: 3px;
}

.am-legend {
  display: flex;
  flex-wrap: wrap;
  gap: 0 10px;
}
.am-legend,
.am-remark {
  font-size: 11px;
}
.am-legend .am-swatch {
  width: 9px;
  height: 9px;
  margin-right: 4px;
  vertical-align: 0;
}
.am-legend .am-muted {
  margin-right: 4px;
}

.am-warnings {
  grid-column: 1 / -1;
  background: color-mix(in srgb, var(--am-warn) 14%, transparent);
}
.am-tips {
  border-top: 1px solid var(--am-line);
}
:is(.am-warnings, .am-tips) > div {
  margin: 8px 12px;
  font-size: 12px;
  overflow-wrap: anywhere;
}

/* The peak of a compiled function */

.am-fill-peak-0 {
  background: #c2562f;
}
.am-fill-peak-1 {
  background: #e8a33d;
}
.am-fill-peak-2 {
  background: #2f8f83;
}
.am-fill-peak-3 {
  background: #7fb8e0;
}
.am-fill-peak-4 {
  background: #7a5fb0;
}
.am-fill-peak-5 {
  background: #d98cb3;
}
.am-program-body {
  padding: 4px 12px 8px 26px;
}
.am-kernel {
  padding-bottom: 6px;
  overflow-wrap: anywhere;
}
.am-peak-part {
  display: grid;
  grid-template: 'open name holds' 'open about about' / 17px minmax(0, 1fr) auto;
  align-items: baseline;
  padding: 2px 0;
  overflow-wrap: anywhere;
}
.am-peak-part .am-about {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.am-advice {
  margin-top: 4px;
  font-size: 12px;
}

/* Chart */

.am-chart {
  --am-use: 58px;
}
.am-gauges {
  display: flex;
  flex-wrap: wrap;
  gap: 0 12px;
}
.arraymem-view .am-gauge {
  height: 20px;
  padding: 0;
  border-width: 0 0 2px;
  border-color: transparent;
  border-radius: 0;
  background: none;
}
.arraymem-view .am-gauge[aria-pressed='true']:not(:only-child) {
  border-color: var(--am-accent);
}

.am-plot {
  position: relative;
  display: flex;
  gap: 1px;
  margin-top: 2px;
}
.arraymem-view .am-column,
.am-running {
  display: grid;
  flex: 1 1 0;
  grid-template: var(--am-use) 18px 15px / minmax(0, 1fr);
  height: auto;
  padding: 0;
  border: 0;
  border-radius: 0;
  background: none;
}
.arraymem-view .am-column {
  max-width: 44px;
}
.am-running {
  flex: 1 0 40%;
}
.arraymem-view .am-column:hover {
  background: var(--am-tint);
}
/* The keyboard brings up no tooltip, so a caption takes the legend's place. */
.am-plot:has(:focus-visible) + .am-legend {
  visibility: hidden;
}
.am-column:focus-visible::after {
  content: attr(aria-label);
  position: absolute;
  inset: 100% 0 auto;
  z-index: 1;
  margin-top: 3px;
  padding: 2px 6px;
  border: 1px solid var(--am-line);
  border-radius: 4px;
  background: var(--jp-layout-color1, Canvas);
  font-size: 11px;
  text-align: left;
  white-space: normal;
}

.am-use,
.am-strip {
  position: relative;
  border-bottom: 1px solid var(--am-line);
}
.am-strip {
  margin-top: 3px;
}
:is(.am-use, .am-strip) > span {
  position: absolute;
  inset: auto 0 0;
}
.am-after {
  background: #7d93a8;
}
.am-peak {
  background: color-mix(in srgb, var(--am-warn) 55%, transparent);
}
.am-arrays {
  background: #1f8a8a;
}
.am-unmeasured {
  background: repeating-linear-gradient(135deg, #8888 0 1px, transparent 1px 4px);
}
.am-curve {
  height: 100%;
  background: var(--am-accent);
}
.am-number {
  justify-self: center;
  color: var(--am-muted);
  font-size: 10px;
  line-height: 15px;
  white-space: nowrap;
}

.am-limit {
  position: absolute;
  inset: 0 0 auto;
  height: var(--am-use);
  color: var(--am-muted);
  font-size: 10px;
  line-height: 11px;
  pointer-events: none;
}
.am-limit .am-near {
  border-bottom: 1px dashed var(--am-bad);
}
.am-course {
  flex-basis: 100%;
  color: var(--am-text);
}
.am-growing {
  margin-top: 4px;
}
.am-growing code {
  margin-left: 6px;
}

@container (min-width: 640px) {
  .am-figures:has(.am-bars + .am-chart) {
    grid-template-columns: minmax(0, 3fr) minmax(0, 2fr);
  }
}

@media (forced-colors: active) {
  .am-figures span,
  .am-icicle span,
  .am-program .am-bar span,
  .am-swatch {
    forced-color-adjust: none;
  }
}
`;var Be=`/* Rows: two lines when narrow, one when wide */

.am-group-title,
.am-root,
.am-buffer {
  display: grid;
  align-items: baseline;
  column-gap: 6px;
  padding: 3px 12px 3px 8px;
  cursor: pointer;
}
.am-group-title {
  grid-template: 'open name holds' / 12px minmax(0, 1fr) auto;
  border-top: 1px solid var(--am-line);
  background: var(--am-tint);
}
.am-root {
  grid-template: 'open name action holds' 'open about frees frees' / 12px minmax(0, 1fr) auto auto;
}
.am-buffer {
  grid-template: 'open name holds' 'open about about' / 12px minmax(0, 1fr) auto;
}
:is(.am-root, .am-buffer, .am-part):hover {
  background: var(--am-tint);
}
.am-disclosure {
  grid-area: open;
  align-self: start;
}
.am-name {
  grid-area: name;
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 0 6px;
}
.am-about {
  grid-area: about;
  font-size: 11px;
}
.am-root .am-about {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.am-holds {
  grid-area: holds;
  text-align: right;
  white-space: nowrap;
}
.am-frees {
  grid-area: frees;
  font-size: 11px;
  text-align: right;
  white-space: nowrap;
}
.arraymem-view .am-row-action {
  grid-area: action;
  justify-self: end;
  height: 20px;
  font-size: 11px;
}
.am-pager {
  display: flex;
  justify-content: center;
  align-items: center;
  gap: 8px;
  padding: 4px;
  font-size: 12px;
}

.arraymem-view .am-pager .am-link {
  flex: initial;
  white-space: normal;
  overflow-wrap: anywhere;
}

.am-reason {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 5px;
  overflow-wrap: anywhere;
  margin: 4px 12px 6px 8px;
  padding: 6px 8px;
  border-radius: 4px;
  background: var(--am-tint);
  font-size: 12px;
}

.am-savings {
  margin: 4px 12px 10px;
  gap: 10px;
}
.am-savings > .am-confirm {
  margin: 0;
}
.am-saving-group {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 5px;
}

/* Inside a root */

.am-inside {
  margin: 0 0 6px 14px;
  border-left: 1px solid var(--am-line);
}
.arraymem-view .am-inside .am-note {
  padding-left: 8px;
  font-size: 11px;
}

.am-modes {
  display: flex;
  flex-wrap: wrap;
  gap: 2px;
  padding: 2px 12px 4px 8px;
}
.arraymem-view .am-modes button {
  height: 20px;
  padding: 0 7px;
  border-color: transparent;
  border-radius: 10px;
  background: none;
  color: var(--am-muted);
  font-size: 11px;
}
.arraymem-view .am-modes [aria-pressed='true'] {
  background: color-mix(in srgb, var(--am-accent) 20%, transparent);
  color: inherit;
}

.am-icicle {
  position: relative;
  height: calc(var(--levels) * 18px);
  margin: 0 12px 2px 8px;
}
.am-icicle > span {
  container-type: inline-size;
  position: absolute;
  top: calc(var(--level) * 18px);
  height: 17px;
  border-right: 1px solid transparent;
  border-radius: 2px;
  background: hsl(var(--hue) 62% 52% / calc(56% - var(--level) * 7%)) padding-box;
  font-size: 11px;
  line-height: 17px;
  cursor: pointer;
}
.am-icicle > .am-rest {
  background-image: repeating-linear-gradient(90deg, transparent 0 4px, #8882 4px 5px);
}
.am-icicle > span:hover {
  background-color: hsl(var(--hue) 62% 52% / 80%);
}
.am-icicle > span > span {
  display: block;
  padding: 0 3px;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
@container (max-width: 112px) {
  .am-icicle > span > span > span {
    display: none;
  }
}
@container (max-width: 34px) {
  .am-icicle > span > span {
    display: none;
  }
}

.am-part {
  position: relative;
  display: flex;
  align-items: center;
  gap: 2px;
  padding: 0 12px 0 4px;
  font-size: 12px;
  cursor: pointer;
}
.am-below .am-below {
  margin-left: 9px;
}
.am-label {
  flex: 1;
  min-width: 0;
  overflow: hidden;
  font-size: 11px;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.am-leaf .am-disclosure::before {
  width: 4px;
  height: 4px;
  margin-left: 4px;
  border-width: 2px;
  border-radius: 50%;
  opacity: 0.5;
}
.am-part .am-holds {
  min-width: 58px;
}
.am-share {
  flex: none;
  width: 10cqw;
  height: 6px;
  margin: 0 4px;
  border-radius: 3px;
  background: var(--am-tint);
}
.am-share > span {
  display: block;
  height: 100%;
  border-radius: 3px;
  background: #3b82c4;
}
.arraymem-view .am-why {
  position: absolute;
  right: 0;
  width: 12px;
  height: 18px;
  padding: 0;
  border: 0;
  background: none;
  color: var(--am-muted);
}
.arraymem-view .am-why:is(:hover, [aria-expanded='true']) {
  background: var(--am-line);
  color: inherit;
}

@container (min-width: 560px) {
  .am-root {
    grid-template:
      'open name about action frees holds' / 12px minmax(0, 2fr) minmax(0, 3fr)
      44px 96px minmax(68px, auto);
  }
  .am-buffer {
    grid-template: 'open name about holds' / 12px minmax(0, 1fr) minmax(0, 1fr) 68px;
  }
  .am-about,
  .am-frees {
    font-size: 12px;
  }
}
`;var Ht=200,At=[["holds","Largest first"],["frees","Most freed first"],["newest","Newest first"],["name","By name"]],X=class{constructor(e){this.change=e;this.search=r("input",{type:"search",placeholder:"Search names, paths, dtypes","aria-label":"Search"});this.sort=r("select",{"aria-label":"Sort"});this.filters={holders:r("select",{"aria-label":"Holder"}),devices:r("select",{"aria-label":"Device"}),libraries:r("select",{"aria-label":"Library"})};this.remarks=r("div",{class:"am-limits"});let n=0;this.search.oninput=()=>{window.clearTimeout(n),n=window.setTimeout(()=>e({search:this.search.value}),Ht)},this.sort.onchange=()=>e({sort:this.sort.value});for(let[s,i]of Object.entries(this.filters))i.onchange=()=>e({[s]:i.value?i.value.split(","):[]});let a=[...Object.values(this.filters),this.sort];this.node=r("div",{class:"am-toolbar"},this.search,a,this.remarks)}show(e,n,a){let s=o=>o.map(l=>[l,l]),i=(o,l,c)=>{De(this.filters[o],[["",l],...c],n[o].join(","));let p=c.length<2&&n[o].length===0;this.filters[o].hidden=p&&document.activeElement!==this.filters[o]};i("holders","All holders",e.holders),i("devices","All devices",s(e.deviceNames)),i("libraries","All libraries",s(e.libraries)),De(this.sort,At,n.sort),L(this.remarks,e.limits.map(({field:o,label:l})=>y({...{class:"am-small am-chip","data-key":o,onclick:()=>this.change({[o]:0})},"aria-label":`${l}: clear`},`${l} \xD7`)),a)}};function De(t,e,n){let s=e.some(([i])=>i===n)?e:[...e,[n,n]];L(t,s.map(([i,o])=>r("option",{value:i,"data-key":i},o))),t.value!==n&&(t.value=n)}var J=class{constructor(e,n,a){this.session=e;this.host=n;this.head=r("div",{class:"am-head"});this.figures=r("div",{class:"am-figures"});this.body=r("div",{class:"am-body am-dated"});this.beyond=r("div",{});this.title="Live arrays";this.isNarrowing=!1;this.expansion=new U(a),this.freeing=new Y(e,s=>this.render(s)),this.savings=new Q(e,()=>this.render()),this.toolbar=new X(s=>{this.expansion.narrow(s),this.isNarrowing=!0,e.want()}),this.node=r("div",{class:"arraymem-view tex2jax_ignore mathjax_ignore"},r("style",{},Ne+Pe+Be),this.head,this.figures,this.toolbar.node,this.body,this.beyond),this.dispose=$e(this.node,{onEscape:()=>this.freeing.cancel(),handOver:s=>n()?.press(s)??!1}),e.query=()=>this.expansion.query(),e.onChange=()=>this.render(),this.render()}setTitle(e){this.title=e||"Live arrays",this.render()}render(e){let n=document.activeElement,a=this.node.contains(n);this.draw();let i=(e?[...this.node.querySelectorAll("[data-key]")]:[]).find(o=>o.dataset.key===e);i&&(a||n?.contains(this.node))?i.focus():a&&n instanceof HTMLElement&&n!==document.activeElement&&n.focus({preventScroll:!0})}draw(){let{session:e,expansion:n}=this,{state:a,isWaiting:s}=e,{page:i}=a,o=this.context();b(a)||(this.freeing.forget(),this.savings.forget()),this.isNarrowing&&(this.isNarrowing=s||!b(a)),this.node.dataset.state=a.status.kind,this.node.setAttribute("aria-busy",String(s)),L(this.head,xe(this.title,()=>e.refresh(),i&&this.savings.button(o),o));let l=[a.status.kind==="old"&&e.pace.notice,...i?.warnings??[]];L(this.figures,a.death&&ke(a.death,e,o),_e("am-warnings",l,o),this.savings.panel(o),i&&n.hasFigures&&r("div",{class:"am-bars am-dated","data-key":"bars"},ve(i)),n.hasFigures&&be(o)),this.toolbar.node.hidden=!i||!(je(i)||this.isNarrowed()),i&&this.toolbar.show(i,n.narrowing,this.isNarrowing?C(o):null),L(this.body,i&&this.lists(i,o)),L(this.beyond,e.options.isSidebar&&i&&we(e,o))}lists(e,n){let a=e.groups.length===0&&je(e),s=e.notes.filter(l=>!e.warnings.includes(l)),i=n.state.status.kind==="live",o=e.limits.length?" within the limit above":"";return[...Ae(e.groups,n),...Nt(e,n),...(e.programs??[]).map(l=>Me(l,n)),a&&r("p",{class:"am-muted am-note"},`No buffer matches${o}.`),_e("am-tips",[...e.tips,...s,i&&this.session.pace.notice],n)]}isNarrowed(){let{search:e,holders:n,devices:a,libraries:s}=this.expansion.narrowing;return[e,n,a,s].some(i=>i.length>0)}context(){let{session:e,expansion:n,freeing:a}=this,s=this.host();return{state:e.state,expansion:n,freeing:a,host:s,render:i=>this.render(i),ask:()=>e.want(),reveal:i=>{let o=e.state.places[i];if(s&&o&&!s.reveal(i,o)){let l=`Cell ${i} is not in this document.`;e.dispatch({kind:"message",message:{kind:"refusal",text:l}})}}}}};function _e(t,e,n){let a=e.map(s=>s&&r("div",{},v(s,n)));return a.some(Boolean)&&r("div",{class:t,"data-key":t},a)}function Nt(t,e){let{workers:n=[]}=t,a=e.state.status.kind!=="no kernel",s=n.map(({text:i,code:o})=>r("div",{},i,a&&o&&H(o,e)));return s.length?[r("div",{class:"am-tips","data-key":"workers"},s)]:[]}function je(t){return t.groups.length>0||t.libraries.length>0}var Pt=150;function Bt({model:t,el:e}){let{token:n,query:a,page:s}=t.get("start"),i=!1,o=!1,l=E=>t.send(E),c=new F({send:l,follows:()=>i,settleMs:Pt,page:s}),p=new J(c,()=>le(e),a),m=`.${CSS.escape(n)}`,d=`${m}, .jp-OutputArea-child:has(${m}) { display: none !important; }`,u=r("div",{class:"arraymem-live"},r("style",{},d),p.node),h=new IntersectionObserver(E=>{i=E[E.length-1]?.isIntersecting??!1,p.render()});h.observe(u);let f=()=>{!u.parentNode&&b(c.state)&&(e.append(u),p.render())},g=()=>{o=!0,c.dispatch({kind:"absent",cause:"gone"})},k=t.widget_manager?.kernel,T=k?.connectionStatusChanged&&ce(k,E=>{o||E!=="lost"&&E!=="found"?g():E==="lost"?c.dispatch({kind:"lost"}):(c.dispatch({kind:"connecting"}),c.greet().then(f))});return t.on("msg:custom",E=>{o||(c.receive(E),f())}),t.on("comm_live_update",g),c.greet().then(f),()=>{g(),T?.(),h.disconnect(),p.dispose(),u.remove()}}var _a={render:Bt};export{_a as default};
