// Generated from labextension/src by make bundles. Do not edit.
var Pe=Symbol.for("jupyter-arraymem:host"),_e=globalThis;function ae(e){return _e[Pe]?.(e)}function re(e,t){let n=null,a=!1,r=!1,s=(p,d)=>{(d==="restarting"||d==="autorestarting"||d==="dead")&&(n=null,r=!0,t(d==="dead"?"dead":"restarted"))},o=(p,d)=>{let m=e.status==="dead"||r&&d==="connecting";r&&(r=d!=="connected"),(d==="connected"?a:!a&&!m)&&(a=!a,t(a?"lost":"found"))},l=(p,{header:d,parent_header:m})=>{let u="msg_type"in m?m.msg_type:null;if(d.msg_type==="comm_msg"||d.msg_type==="status"&&u){let g=n!==null&&n!==d.session;n=d.session,u==="shutdown_request"&&!r?t("ending"):g&&t("restarted")}},c=()=>t("dead");return e.statusChanged.connect(s),e.connectionStatusChanged.connect(o),e.iopubMessage.connect(l),e.disposed.connect(c),()=>{e.statusChanged.disconnect(s),e.connectionStatusChanged.disconnect(o),e.iopubMessage.disconnect(l),e.disposed.disconnect(c)}}var R=class extends Error{},_=class{constructor(t){this.send=t;this.waiting=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0}request(t,n){let a=`${this.prefix}-${++this.count}`;return new Promise((r,s)=>{this.send({...n,id:a,action:t}),this.waiting.set(a,{resolve:r,reject:s})})}receive(t){let{id:n,result:a,error:r}=t??{},s=typeof n=="string"?this.waiting.get(n):void 0;this.waiting.delete(n),typeof r=="string"?s?.reject(new Error(r)):s?.resolve(a)}abandonRequests(){this.waiting.forEach(t=>t.reject(new R)),this.waiting.clear()}};var j=class{constructor(t,n){this.refresh=t;this.leastWaitMs=n;this.previous=0;this.seconds=0;this.finishedAt=0}get notice(){return this.rest===0?null:`This heap is slow to walk (${this.seconds.toFixed(1)} s), so the report refreshes less often: every ${Math.ceil(this.rest)} s at most. \u21BB refreshes at once.`}record(t){this.seconds=t>1?t:Math.min(t,this.previous),this.previous=t,this.finishedAt=performance.now()}request(){this.cancel();let t=Math.max(this.finishedAt+this.rest*1e3-performance.now(),this.leastWaitMs);t>0?this.timer=setTimeout(this.refresh,t):this.refresh()}cancel(){clearTimeout(this.timer)}reset(){this.cancel(),this.previous=this.seconds=0}get rest(){return this.seconds>.5?this.seconds*10:0}};var ie="%pip install /path/to/the/clone",je={"no document":"Open a notebook or a console to see its arrays.",none:"This document has no kernel. Select a Python kernel to see its arrays.",ending:"The kernel is restarting or shutting down.",dead:"The kernel has stopped. Restart it to see its arrays.",gone:"Its kernel has gone. Run the cell again for current figures.","not python":"This kernel is not Python. Switch to a Python kernel to see its arrays.","not installed":`This kernel cannot load jupyter-arraymem. Install it from a clone of its repository: ${ie}`,outdated:`This kernel's jupyter-arraymem is too old. Install it from a newer clone, then restart the kernel: ${ie}`,unloaded:"The extension was unloaded. To go on: %load_ext jupyter_arraymem"},De=["none","ending","dead","gone","unloaded"];function D(e=null){let{cells:t=[],places:n={},gauges:a=[]}=e??{};return{status:{kind:"old",now:null},page:e,cells:t,places:n,gauges:a,message:null}}function le(e,t){let n=e.message?.kind==="crash"?e.message:null;switch(t.kind){case"restarted":return{...D(),message:oe(e)??n};case"connecting":return{...e,status:{kind:"old",now:null},message:n};case"occupied":return e.status.now?e:{...e,status:{kind:"busy",now:null,seconds:null}};case"silence":return e.status.kind==="busy"?{...e,status:{...e.status,isSilent:!0}}:e;case"lost":return{...e,status:{kind:"connection lost",now:null},message:n};case"absent":{let{cause:a}=t,r=De.includes(a)?e:D(),s=a==="unloaded"?null:oe(e)??n;return{...r,status:{kind:"no kernel",now:null,cause:a},message:s}}case"news":return se(e,t.news);case"page":{let{page:a}=t,r=e.message?.kind==="failure"?null:e.message,s=a.moment.running&&e.gauges.length?void 0:a.gauges,{moment:o,cells:l,places:c}=a;return se({...e,page:a,message:r,places:c},{moment:o,cells:l,gauges:s})}case"message":{let{status:a}=e,r=t.message?.kind==="failure"&&a.kind==="live";return{...e,status:r?{kind:"old",now:a.now}:a,message:t.message}}}}function se(e,{moment:t,seconds:n,gauges:a,cells:r,places:s}){let{status:o,page:l,message:c}=e,p=o.now?.revision===t.revision&&o.now.running===t.running,d=p&&o.kind==="busy"&&n===void 0?o:null;return{status:t.running?{...d,kind:"busy",now:t,seconds:n??d?.seconds??null}:{kind:l?.moment.revision===t.revision?"live":"old",now:t},page:l,cells:r??e.cells,places:{...e.places,...s},gauges:a??e.gauges,message:p||!(o.now||t.running)?c:null}}function oe({status:e,gauges:t}){if(e.kind!=="busy"||e.seconds===null)return null;let n=e.now?.cell?`cell ${e.now.cell}`:"a cell",a=t.map(({label:r,size:s,limit_size:o,course:l})=>`${r} ${s}${o&&` of ${o}`} (${l})`);return{kind:"crash",text:`The kernel ended in ${n}. Last seen: ${a.join("; ")}.`}}function w({status:e}){return e.now!==null}function H(e){return w(e)&&e.status.kind!=="busy"}function z({cell:e,time:t}){let n=new Date(t*1e3),a=n.toDateString()===new Date().toDateString(),r=n.toLocaleString([],{timeStyle:"short",dateStyle:a?void 0:"medium"});return e===null?r:`cell ${e}, ${r}`}function ce({status:e,page:t}){let n=t?`As of ${z(t.moment)}.`:"";switch(e.kind){case"live":return t?.summary??"";case"busy":return t?`A cell is running. The rows are as of ${z(t.moment)}.`:"A cell is running. The rows come when the kernel is idle.";case"old":return!e.now||!t?`${n} Waiting for the kernel\u2026`.trim():e.now.revision===t.moment.revision?n:`${n} The kernel has moved on.`;case"no kernel":return`${n} ${je[e.cause]}`.trim();case"connection lost":return`${n} The connection to the server is lost.`.trim()}}var ze=1500,q=class{constructor(t){this.options=t;this.query=()=>{throw new Error("The session has no view.")};this.onChange=()=>{};this.request=null;this.isOwed=!1;this.channel=new _(n=>t.send(n)),this.pace=new j(()=>this.refresh(),t.settleMs),this.state=D(t.page)}get isWaiting(){return this.request!==null||this.isOwed&&w(this.state)}dispatch(t){["connecting","restarted","lost","absent"].includes(t.kind)&&(this.request=null,this.channel.abandonRequests(),this.pace.reset()),this.state=le(this.state,t),this.onChange()}receive(t){t?.moment?this.hear(t,this.options.follows()):this.channel.receive(t)}async greet(){await this.channel.request("ping",{}).then(t=>this.hear({moment:t},!1),()=>{})}want(){this.isOwed=!0,w(this.state)&&this.state.status.kind!=="busy"&&this.refresh(),this.onChange()}refresh(){this.pace.cancel(),this.request||this.ask()}hear(t,n){this.dispatch({kind:"news",news:t});let{status:a,page:r}=this.state;(t.next_in!==void 0||a.kind!=="busy")&&this.awaitReadings(t.next_in),a.kind==="busy"?this.pace.cancel():this.isOwed||t.moment.frees!==r?.moment.frees?this.refresh():a.kind==="old"&&n&&this.pace.request()}awaitReadings(t){if(clearTimeout(this.silence),t!==void 0){let n=2e3*t+ze;this.silence=setTimeout(()=>this.dispatch({kind:"silence"}),n)}}async ask(){let t=this.request={};this.isOwed=!1,this.onChange();let n=await this.channel.request("page",{query:this.query()}).then(a=>a.moment?{kind:"page",page:a}:{kind:"absent",cause:"outdated"},a=>a instanceof R?null:{kind:"message",message:{kind:"failure",text:a.message}});n&&this.request===t&&(this.request=null,this.pace.cancel(),this.pace.record(n.kind==="page"?n.page.seconds??0:0),this.dispatch(n),this.isOwed&&this.want())}};function i(e,{onclick:t,...n},...a){let r=document.createElement(e);for(let[s,o]of Object.entries(n))(typeof o=="string"||o===!0)&&r.setAttribute(s,o===!0?"":o);return r.onclick=t??null,r.append(...me(a)),r}function b(e,...t){return i("button",{type:"button",...e},...t)}function S(e,t,...n){return b({...t,onclick:r=>{r.stopPropagation(),e&&t.onclick?.(r)},"aria-disabled":!e&&"true"},...n)}function M(e,t,...n){return S(e,{...t,onclick:r=>{qe(),t.onclick?.(r)}},...n)}function qe(){let e=new AbortController,t=n=>{n.detail>1?(n.preventDefault(),n.stopImmediatePropagation()):e.abort()};for(let n of["mousedown","mouseup","click","dblclick"])window.addEventListener(n,t,{capture:!0,signal:e.signal})}function v(e,t){return`${(100*e/(t||1)).toFixed(2)}%`}function T(e,...t){let n=me(t),a=[...e.childNodes],r=n.map(s=>{let o=a.findIndex(c=>de(c)===de(s)),[l]=o<0?[]:a.splice(o,1);return l?Fe(l,s):s});a.forEach(s=>s.remove()),r.forEach((s,o)=>{e.childNodes[o]!==s&&e.insertBefore(s,e.childNodes[o]??null)})}function me(e){return e.flat().filter(t=>!!t).map(t=>typeof t=="string"?document.createTextNode(t):t)}function de(e){return`${e.nodeName} ${e instanceof HTMLElement?e.dataset.key??"":""}`}function Fe(e,t){if(e instanceof HTMLElement&&t instanceof HTMLElement){for(let n of e.getAttributeNames().filter(a=>!t.hasAttribute(a)))e.removeAttribute(n);for(let{name:n,value:a}of t.attributes)e.getAttribute(n)!==a&&e.setAttribute(n,a);e.onclick=t.onclick,T(e,[...t.childNodes])}else e.nodeValue!==t.nodeValue&&(e.nodeValue=t.nodeValue);return e}function O(e){return i("span",{class:`am-swatch am-fill-${e}`,"aria-hidden":"true"})}function F(){return i("span",{class:"am-badge",title:"Has grown in cell after cell"},"\u2197 growing")}function E(e,t,n="disclosure"){return b({class:"am-disclosure","data-key":n,"aria-expanded":String(e),"aria-label":t})}function A(e,t,n){if(t===null||!n.host)return e;let a=()=>n.reveal(t);return S(!0,{class:"am-link",title:`Go to cell ${t}`,onclick:a},e)}function N({page:e,size:t,total:n},a,r,s=""){if(n<=t)return null;let o=Math.min((e+1)*t,n),l=(c,p,d,m)=>S(m,{class:"am-small","data-key":p,"aria-label":`${p} ${a}`,onclick:()=>r(d)},c);return i("div",{class:"am-pager am-muted","data-key":"pager"},l("\u2039","Previous",e-1,e>0),i("span",{},`${e*t+1}\u2013${o} of ${n.toLocaleString("en")}${s}`),l("\u203A","Next",e+1,o<n))}function $({state:e}){let t=e.status.kind==="busy"?"the cell to end":"the kernel",n=w(e)?`Waiting for ${t}\u2026`:"This needs the kernel.";return i("div",{class:"am-muted am-note"},n)}function I(e,t){let n=Math.max(1,...e);return Math.max(n,...t.map(a=>a&&n>=.25*a?a:0))}function pe({devices:e,process:t,gauges:n}){let a=o=>n.find(l=>l.label===o)?.limit??null,r=[...e.map(o=>Ie(o,a(o.name))),...t?[Ke(t,a("process"))]:[]],s=I(r.map(({segments:o})=>o.reduce((l,{nbytes:c})=>l+c,0)),r.map(o=>o.limit));return r.map(o=>Ge(o,s))}function Ie(e,t){let n={fill:"unknown",label:"In use, but in no array",size:""};return{name:e.name,figure:[i("strong",{},e.size),i("span",{class:"am-muted"}," in arrays")],segments:[...e.parts.map(a=>({...a,fill:a.holder})),...e.unexplained>0?[{...n,nbytes:e.unexplained}]:[]],limit:t,remarks:[e.allocator,e.peak,e.driver]}}function Ke({size:e,parts:t,peak:n,meanings:a=[]},r){let s=t.map(o=>({...o,fill:`part-${o.name}`}));return{name:"process",figure:[i("strong",{},e)],segments:s,limit:r,remarks:[...a,n]}}function Ge({name:e,figure:t,segments:n,limit:a,remarks:r},s){let o=n.filter(p=>p.size),l=o.map(({label:p,size:d})=>`${p} ${d}`).join(", "),c=Math.min(a??s,s);return i("section",{class:"am-device","data-key":`bar ${e}`},i("div",{class:"am-spread"},i("strong",{},e),i("span",{},t)),i("div",{class:"am-bar",style:`width: ${v(c,s)}`,role:"img","aria-label":`${e}: ${l}`},n.map(({fill:p,label:d,nbytes:m,size:u})=>i("span",{class:`am-fill-${p}`,style:`width: ${v(m,c)}`,title:u?`${d}: ${u}`:d}))),i("div",{class:"am-legend"},o.map(({fill:p,label:d,size:m})=>i("span",{},O(p),i("span",{class:"am-muted"},d),m))),r.map(p=>p&&i("div",{class:"am-muted am-remark"},p)))}var We=8,Ve=1.25;function ue(e){let{status:t,page:n,cells:a,gauges:r}=e.state,s=t.kind==="busy"?t.seconds:null,o=s!==null,l=r.find(h=>h.device===e.expansion.device)??Ue(r);if(!l||!(o||a.length))return null;let c=[l.nbytes,...l.points,...a.map(h=>h.uses[l.device]?.peak??0)],p=Ve*I(c,[l.limit]),d=a.reduce((h,x)=>(x.nbytes??-1)>(h?.nbytes??-1)?x:h,null),m=Math.ceil(a.length/(We-(o?3:0))),u=t.kind==="busy"&&!!t.isSilent,g=o&&!u||t.kind==="live",f=o&&u?"when last read":"in use";return i("section",{class:`am-chart ${g?"":"am-dated"}`,"data-key":"chart","aria-label":"Chart"},i("div",{class:"am-gauges"},r.map(h=>Ye(h,h===l,f,e))),i("div",{class:"am-plot"},Qe(l,p),a.map((h,x)=>{let C=(a.length-1-x)%m===0;return Xe(h,l,p,d?.nbytes??0,C,e)}),o&&Je(l,p,t.now?.cell??null,s)),i("div",{class:"am-legend am-muted"},o&&i("span",{class:"am-course"},l.course),o&&u&&i("span",{},`No reading since ${ge(s)} into the cell`),a.length>0&&[K("after","after each cell"),K("peak","peak"),K("arrays",d?`arrays, up to ${d.size}`:"arrays")],a.some(h=>h.nbytes===null)&&K("unmeasured","not measured")),!!n?.growing.length&&i("div",{class:"am-growing"},F(),i("code",{},n.growing.join(", "))))}function Ue(e){return e.slice(0,-1).filter(n=>n.nbytes>0).sort((n,a)=>a.nbytes-n.nbytes)[0]??e[e.length-1]}function Ye(e,t,n,a){let r=()=>{a.expansion.device=e.device,a.render()};return b({class:"am-gauge","data-key":`gauge ${e.device}`,"aria-pressed":String(t),onclick:r},`${e.label} `,i("strong",{"data-live":e.device},e.size),i("span",{class:"am-muted"},` ${n}`))}function Qe({limit:e,limit_size:t},n){if(!e)return null;let a=e<=n;return i("div",{class:"am-limit","data-key":"limit"},i("div",{class:a?"am-near":"",style:`height: ${a?v(n-e,n):"auto"}`},`limit ${t}${a?"":" \u2191"}`))}function Xe({cell:e,nbytes:t,size:n,uses:a},{device:r,label:s},o,l,c,p){let d=a[r],{cells:m}=p.state,u=(f,h,x)=>i("span",{class:`am-${f}`,style:`height: ${v(h,x)}`}),g=`Cell ${e}: ${s} ${d?.text??"not measured"}; arrays ${n}`;return b({class:"am-column","data-key":`cell ${e}`,"data-cell":String(e),tabindex:e===m[m.length-1]?.cell?"0":"-1",title:g,"aria-label":g,onclick:()=>p.reveal(e)},i("span",{class:"am-use"},d?[u("peak",d.peak,o),u("after",d.after,o)]:u("unmeasured",1,1)),i("span",{class:"am-strip"},t===null?u("unmeasured",1,1):u("arrays",t,l)),i("span",{class:"am-number"},c&&String(e)))}function Je({points:e},t,n,a){let r=e.map((o,l)=>`${v(l,e.length-1)} ${v(t-o,t)}`),s=ge(a);return i("div",{class:"am-running","data-key":"running"},i("span",{class:"am-use"},i("span",{class:"am-curve",style:`clip-path: polygon(0 100%, ${r.join()}, 100% 100%)`})),i("span",{class:"am-strip"}),i("span",{class:"am-number"},n===null?s:`cell ${n}, ${s}`))}function ge(e){return e<120?`${Math.floor(e)} s`:`${Math.floor(e/60)} min`}function K(e,t){return i("span",{},i("span",{class:`am-swatch am-${e}`}),t)}var Ze=/^(.*?:) (%(?:live_arrays|config|pip|load_ext) .*)$/s;function G(e,{host:t}){let n=t?.insert;return i("div",{class:"am-code"},i("pre",{},e),i("span",{class:"am-buttons"},S(!0,{class:"am-small",onclick:et},"Copy"),n&&M(!0,{class:"am-small",title:"Add it as a new cell, without running it",onclick:()=>n(e)},"Insert")))}function y(e,t){let[,n,a]=Ze.exec(e)??[];return a?[n,G(a,t)]:[e]}function et({target:e}){let t=e.closest(".am-code")?.querySelector("pre");t&&(getSelection()?.selectAllChildren(t),document.execCommand("copy"))}var tt={holders:[],libraries:[],devices:[],minSize:0,search:"",sort:"holds",top:0},nt=2e3,W=class{constructor(t){this.mode="part";this.listPage=0;this.parts=new Map;this.why=new Set;this.isExplained=t<=nt}close({key:t,path:n}){for(let a of this.parts.has(t)?this.why:[])a!==n&&a.startsWith(n)&&this.why.delete(a);return this.parts.delete(t)}choose(t){this.mode=t,this.parts.clear(),this.why.clear()}},V=class{constructor(t){this.roots=new Map;this.pages=new Map;this.closedGroups=new Set;this.groupsInFull=new Set;this.hasFigures=!0;this.device=null;this.narrowing={...tt,...t}}narrow(t){this.narrowing={...this.narrowing,...t},this.pages.clear()}query(){let t=[...this.roots];return{...this.narrowing,pages:[...this.pages],open:t.flatMap(([n,a])=>a.mode==="list"?[[n,a.listPage]]:[]),details:t.map(([n,{mode:a,parts:r,why:s,isExplained:o}])=>({root:n,by:a==="list"?null:a,parts:[...r],why:o?[...s,n]:[...s]}))}}};function L(e,t){return!e.delete(t)&&e.add(t).has(t)}var U=class{constructor(t,n){this.session=t;this.render=n;this.question=null}ask(t){this.session.dispatch({kind:"message",message:null}),this.send({root:t,plan:null,wasConfirmed:!1})}forget(){this.question=null}cancel(){if(this.question&&he(this.question)){let{root:t}=this.question;this.question=null,this.render(t===null?"free":`free ${t}`)}}confirmation(t,n){if(this.question?.root!==t)return null;let{plan:a,wasConfirmed:r,revision:s}=this.question,o=a!==null&&s!==n.state.status.now?.revision,l=()=>{this.send({root:t,plan:null,wasConfirmed:!0},a)};return i("div",{class:"am-confirm","data-key":"question",role:"alertdialog","aria-label":"What goes"},o&&i("div",{},i("strong",{},"This is from before the last change. Confirm checks it again.")),a?at(a,r&&!o,n):i("div",{},r?"Freeing\u2026":"Waiting for the kernel\u2026"),i("div",{class:"am-buttons","data-key":"buttons"},a&&M(H(n.state),{class:"am-primary","data-key":"confirm",onclick:l},"Confirm"),he(this.question)&&b({"data-key":"cancel",onclick:()=>this.cancel()},"Cancel")))}async send(t,n){this.question=t,this.render();let r={targets:t.root===null?[]:[t.root],confirmed:n?.dropped,offer:n?.offer};try{let s=await this.session.channel.request("free",r);s.done?this.finish(t,{kind:"result",text:s.result}):s.givesBack?this.question===t&&(t.plan=s,t.revision=this.session.state.status.now?.revision,this.render("confirm")):(this.finish(t,{kind:"result",text:"There is nothing to free any more."}),this.session.refresh())}catch(s){s instanceof R||(this.finish(t,{kind:"refusal",text:s.message}),this.session.refresh())}}finish(t,n){this.question=this.question===t?null:this.question,this.session.dispatch({kind:"message",message:n}),this.render("message")}};function he({plan:e,wasConfirmed:t}){return e!==null||!t}function at(e,t,n){let a=e.droppedText?["This drops ",i("code",{},e.droppedText)," and gives back "]:["This collects the garbage and gives back "];return[t&&i("div",{},i("strong",{},"What would go has changed since you were asked.")),i("div",{},a,i("strong",{},e.size),". Your variables stay."),...e.notes.map(r=>i("div",{},y(r,n)))]}function fe(e,t,n){let{state:a,freeing:r,expansion:s}=n,{status:o,page:l,message:c}=a,p=o.kind==="live",d={class:"am-primary","data-key":"free",onclick:()=>r.ask(null)};return[i("div",{class:"am-spread","data-key":"title"},l&&i("span",{class:"am-fold",onclick:()=>{s.hasFigures=!s.hasFigures,n.render()}},E(s.hasFigures,"Bars and chart")),i("strong",{class:"am-title",title:e},e),i("span",{class:"am-state",title:l?`As of ${z(l.moment)}`:void 0},o.kind),S(w(a),{class:"am-small",title:"Refresh","aria-label":"Refresh",onclick:t},"\u21BB")),i("div",{class:"am-spread am-headline","data-key":"headline"},l&&M(H(a)&&l.releasable!==null,d,p&&l.releasable?`Free ${l.releasable}`:"Free"),i("div",{},y(ce(a),n))),i("div",{class:c?`am-${c.kind}`:"","data-key":"message",role:"status",tabindex:"-1"},c&&y(c.text,n)),r.confirmation(null,n)]}var be={ArrowUp:-1,ArrowDown:1},J={ArrowLeft:"false",ArrowRight:"true"},rt={ArrowLeft:-1,ArrowRight:1,Home:-1/0,End:1/0},Z=["Enter"," "];function xe(e,t){let n=!1,a=l=>{let{target:c,key:p}=l,d=c instanceof HTMLElement&&e.contains(c);if(Z.includes(p)&&!(l.repeat&&p===" ")&&(n=d&&!l.repeat&&!ve(l)),!!d){if(ve(l)){p==="Enter"&&t.handOver(l)&&(l.preventDefault(),l.stopPropagation());return}l.stopPropagation(),p==="Escape"?t.onEscape():c.matches(".am-disclosure")?it(e,c,l):c.matches(".am-column")&&st(e,c,l)}},r=l=>{let{target:c,key:p}=l;c instanceof HTMLButtonElement&&e.contains(c)&&Z.includes(p)&&!n&&l.preventDefault()},s=new AbortController,o={capture:!0,signal:s.signal};return window.addEventListener("keydown",a,o),window.addEventListener("keypress",r,o),window.addEventListener("keyup",r,o),()=>s.abort()}function ve({ctrlKey:e,metaKey:t,altKey:n,shiftKey:a,key:r,target:s}){let o=r===" "&&s instanceof HTMLInputElement;return e||t||n||a&&Z.includes(r)&&!o}function it(e,t,n){let{key:a}=n;if(a in be||a in J){n.preventDefault();let r=[...e.querySelectorAll(".am-disclosure")];r[r.indexOf(t)+(be[a]??0)]?.focus(),a in J&&t.getAttribute("aria-expanded")!==J[a]&&t.click()}}function st(e,t,n){let a=[...e.querySelectorAll(".am-column")],r=rt[n.key];r!==void 0?(n.preventDefault(),a[Math.max(0,Math.min(a.indexOf(t)+r,a.length-1))]?.focus()):n.key==="Tab"&&a[a.length-1]?.focus()}function we(e,t){let{title:n,size:a,about:r,rows:s,advice:o}=e,{closedGroups:l}=t.expansion,c=!l.has(n),p=()=>{L(l,n),t.render()},d=s.reduce((u,g)=>u+g.nbytes,0),m=s.map(u=>`${u.what} ${u.size}`).join(", ");return i("section",{class:"am-program","data-key":n,"aria-label":n},i("div",{class:"am-group-title",onclick:p},E(c,n),i("strong",{},n),i("strong",{class:"am-holds"},a)),c&&i("div",{class:"am-program-body"},i("div",{class:"am-muted am-remark"},r),i("div",{class:"am-bar",role:"img","aria-label":`${n}: ${m}`},s.map((u,g)=>i("span",{class:`am-fill-${ye(u,g)}`,style:`width: ${v(u.nbytes,d)}`,title:`${u.what}: ${u.size}`}))),i("ul",{},s.map((u,g)=>ot(u,ye(u,g),t))),o.map(u=>i("div",{class:"am-advice"},y(u,t)))))}function ye(e,t){return e.place||e.layer?`peak-${t}`:"unknown"}function ot(e,t,n){let a=[e.layer,e.phase&&`(${e.phase})`].filter(Boolean).join(" ");return i("li",{class:"am-peak-part"},O(t),i("span",{class:"am-name"},i("code",{},e.what),i("span",{},a)),i("span",{class:"am-holds"},e.size),i("span",{class:"am-about am-muted",title:e.source},A(e.place,e.cell,n)," ",i("code",{},e.source)))}function P(e,t,n){let[,a]=t?.reasons.find(([s])=>s===e)??[],r=typeof a=="object"?lt(a,n):a&&[y(a,n)];return i("div",{class:"am-reason","data-key":`reason ${e}`},r?r.map(s=>i("div",{},s)):$(n))}function lt(e,t){let n=(s,o)=>[i("span",{class:"am-muted"},`${s} `),i("code",{},o)],a=[...e.paths.map(s=>n("Held by",s)),...e.made?[n("Made in",e.made)]:[]];if(t.state.status.kind==="no kernel")return[...a,["Remedies need the kernel."]];let r=[...a,...e.remedies.map(({leadIn:s,code:o})=>[`${s}:`,G(o,t)]),...e.notes.map(s=>y(s,t)),...e.command?[[`${e.leadIn}:`,G(e.command,t)]]:[]];return r.length?r:[["There is no remedy for this alone."]]}var ct=5,dt=.02,ee=[211,168,36,275,345,100];function ke(e,t){let n=[...Ee(B(e),dt*e.nbytes,0,0)],a=Math.max(0,...n.map(({level:o})=>o+1)),r=({way:o,label:l,title:c,size:p,left:d,nbytes:m,level:u,hue:g})=>{let h=`${`left: ${v(d,e.nbytes)}; width: ${v(m,e.nbytes)}`}; --level: ${u}; --hue: ${g??ee[0]}`,x=i("span",{},l,i("span",{},` ${p}`));return i("span",{class:p?"":"am-rest",style:h,title:c,onclick:()=>t(o)},x)},s={class:"am-icicle","data-key":"icicle",style:`--levels: ${a}`};return a?i("div",{...s,"aria-hidden":"true"},n.map(r)):null}function*Ee(e,t,n,a,r){let s=e[e.length-1];if(!s?.count||a===ct)return;let o=(s.children??[]).filter(d=>d.nbytes>=t),l=n;for(let[d,m]of o.entries()){let{name:u,size:g,nbytes:f}=m,h={way:[...e,...B(m)],hue:r??ee[d%ee.length]};yield{...h,label:mt(u),title:`${m.path||u}: ${g}`,size:g,left:l,nbytes:f,level:a},yield*Ee(h.way,t,l,a+1,h.hue),l+=f}let[c,p]=[s.count-o.length,n+s.nbytes-l];if(p>=t){let d=`${c.toLocaleString("en")} ${o.length?"more":"parts"}`;yield{way:e,label:d,title:`${s.path||s.name}: ${d}`,size:"",left:l,nbytes:p,level:a,hue:r}}}function B(e){let t=e.count===1&&e.children?.[0];return[e,...t?B(t):[]]}function mt(e){return e.replace(/^\['(.*)'\]$|^\./,"$1")}function Se({top:e,notes:t},n,a,r){let s=m=>{let u=m.filter(g=>g.count>0);u.forEach(({key:g})=>a.parts.set(g,a.parts.get(g)??0)),u.some(g=>!g.children)&&r.ask()},o=m=>`part ${n.root} ${m.key}`,l=m=>L(a.why,m)?r.ask():r.render(),c=m=>{let u=f=>{a.parts.set(m.key,f),r.ask()},g=`parts of ${m.path||m.name}`;return i("div",{class:"am-below","data-key":"below"},m.children?i("ul",{},m.children.map(p)):$(r),m.paging&&N(m.paging,g,u,`; ${m.rest} more`))},p=m=>{let{key:u,path:g,name:f,size:h,about:x,count:C,nbytes:k}=m,ne=C>0&&a.parts.has(u),X=a.why.has(g),Ne=()=>{if(C===0&&g)return l(g);a.close(m)||s(B(m)),r.render()},Be={class:"am-why",title:"Remedies","aria-label":`Remedies for ${g}`,"aria-expanded":String(X)};return i("li",{"data-key":u},i("div",{class:`am-part ${C?"":"am-leaf"}`,"data-part":g||f,title:g,onclick:Ne},C>0?E(ne,`Parts of ${g||f}`,o(m)):E(X,`Why ${g||f} is alive`,o(m)),i("span",{class:"am-label"},i("code",{},f),x&&i("span",{class:"am-muted"},` ${x}`)),C>0&&g&&S(!0,{...Be,onclick:()=>l(g)},"\u22EE"),i("span",{class:"am-share"},i("span",{style:`width: ${v(k,e.nbytes)}`})),i("span",{class:"am-holds"},h)),X&&P(g,n,r),ne&&c(m))};return a.parts.has(e.key)||B(e).forEach(({key:m,children:u})=>u&&a.parts.set(m,0)),i("div",{class:"am-tree","data-key":"tree"},ke(e,m=>{s(m),r.render(o(m[m.length-1]??e))}),t.map(m=>i("div",{class:"am-muted am-note"},m)),e.count>0&&c(e))}var pt=[["part","Parts"],["role","Roles"],["dtype","Dtypes"],["device","Devices"],["list","List"]];function $e(e,t,n){let a=n.state.page?.details.find(({root:s})=>s===e.name),r=t.mode==="list"?ft:ht;return i("div",{class:"am-inside","data-key":"inside"},(e.count>1||t.mode!=="part")&&gt(t,n),a?[r(e,a,t,n),ut(e,a,t,n)]:$(n))}function ut(e,t,n,a){let r=()=>{n.isExplained=!0,a.ask()};return n.isExplained?P(e.name,t,a):i("div",{class:"am-note"},b({class:"am-small",onclick:r},"Find remedies"))}function gt(e,t){let n=(t.state.page?.devices.length??0)>1;return i("div",{class:"am-modes","data-key":"modes",role:"group","aria-label":"Show by"},pt.filter(([a])=>a!=="device"||n||e.mode===a).map(([a,r])=>{let s=()=>{e.choose(a),t.ask()};return b({"data-key":a,"aria-pressed":String(e.mode===a),onclick:s},r)}))}function ht(e,t,n,a){return typeof t.tree=="string"?i("div",{class:"am-note"},y(t.tree,a)):t.tree?.by===n.mode?Se(t.tree,t,n,a):$(a)}function ft(e,t,n,a){let r=s=>{n.listPage=s,a.ask()};return e.paging?i("div",{"data-key":"list"},i("ul",{},e.buffers?.map(s=>bt(s,t,n,a))),N(e.paging,`buffers of ${e.label}`,r)):$(a)}function bt(e,t,n,a){let{id:r,path:s,size:o,library:l,type:c,devices:p,cell:d}=e,m=()=>L(n.why,r)?a.ask():a.render();return i("li",{"data-key":`buffer ${r}`,"data-buffer":r},i("div",{class:"am-buffer",onclick:m},E(n.why.has(r),`Why ${s} is alive`),i("code",{},s),i("span",{class:"am-holds"},o),i("span",{class:"am-about am-muted"},`${l} ${c} \xB7 ${p}`,d!==null&&[" \xB7 ",A(`cell ${d}`,d,a)])),n.why.has(r)&&P(r,t,a))}var Ce=["traceback","output","garbage"],te=8;function Me(e,t){let n=({holder:a})=>Ce.includes(a)?0:1;return[...e].sort((a,r)=>n(a)-n(r)).map(a=>xt(a,t))}function vt({holder:e,rows:t,paging:n,small:a}){let r=n.total-(a?.count??0);return n.page>0?null:Ce.includes(e)&&r>te?[te,`Show ${(n.total-te).toLocaleString("en")} more`]:a&&r<=t.length?[r,`Show ${a.text}`]:null}function xt(e,t){let{holder:n,title:a,size:r,rows:s,paging:o}=e,{closedGroups:l,groupsInFull:c,pages:p}=t.expansion,d=h=>()=>{L(h,n),t.render()},m=h=>{p.set(n,h),t.ask()},u=!l.has(n),[g,f]=!c.has(n)&&vt(e)||[s.length,null];return i("section",{class:"am-group","data-key":`group ${n}`,"aria-label":a},i("div",{class:"am-group-title",onclick:d(l)},E(u,a),i("strong",{},O(n),a),i("strong",{class:"am-holds"},r)),u&&[i("ul",{},s.slice(0,g).map(h=>yt(h,t))),f?i("div",{class:"am-pager"},b({class:"am-link",onclick:d(c)},f)):N(o,`roots of ${a}`,m)])}function yt(e,t){let{expansion:n,freeing:a,state:r}=t,s=n.roots.get(e.name),o=()=>{n.roots.delete(e.name)?t.render():(n.roots.set(e.name,new W(e.count)),t.ask())},l=e.parts||`${e.count.toLocaleString("en")} buffers, largest ${e.largest}`,c=[e.takes,e.python,e.count>1?l:e.largest].filter(Boolean).join("; ");return i("li",{"data-key":`root ${e.name}`,"data-root":e.name,"data-holder":e.holder},i("div",{class:"am-root",onclick:o},E(s!==void 0,`Buffers of ${e.label}`),i("span",{class:"am-name",title:e.label},i("code",{},A(e.label,e.cell,t)),e.growing&&F()),i("span",{class:"am-about am-muted",title:c},c),i("span",{class:"am-holds",title:"The bytes of its buffers"},e.holds),i("span",{class:"am-frees am-muted",title:"How much of that freeing it gives back"},e.frees&&`frees ${e.frees}`),e.freeable&&M(H(r),{class:"am-small am-row-action","data-key":`free ${e.name}`,"aria-label":`${e.label}: Free`,onclick:()=>a.ask(e.name)},"Free")),a.confirmation(e.name,t),s&&$e(e,s,t))}var Te=`.arraymem-view {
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
`;var Le=`/* Holders */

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
`;var Re=`/* Rows: two lines when narrow, one when wide */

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
`;var St=200,$t=[["holds","Largest first"],["frees","Most freed first"],["newest","Newest first"],["name","By name"]],Y=class{constructor(t){this.change=t;this.search=i("input",{type:"search",placeholder:"Search names, paths, dtypes","aria-label":"Search"});this.sort=i("select",{"aria-label":"Sort"});this.filters={holders:i("select",{"aria-label":"Holder"}),devices:i("select",{"aria-label":"Device"}),libraries:i("select",{"aria-label":"Library"})};this.remarks=i("div",{class:"am-limits"});let n=0;this.search.oninput=()=>{window.clearTimeout(n),n=window.setTimeout(()=>t({search:this.search.value}),St)},this.sort.onchange=()=>t({sort:this.sort.value});for(let[r,s]of Object.entries(this.filters))s.onchange=()=>t({[r]:s.value?s.value.split(","):[]});let a=[...Object.values(this.filters),this.sort];this.node=i("div",{class:"am-toolbar"},this.search,a,this.remarks)}show(t,n,a){let r=o=>o.map(l=>[l,l]),s=(o,l,c)=>{He(this.filters[o],[["",l],...c],n[o].join(","));let p=c.length<2&&n[o].length===0;this.filters[o].hidden=p&&document.activeElement!==this.filters[o]};s("holders","All holders",t.holders),s("devices","All devices",r(t.deviceNames)),s("libraries","All libraries",r(t.libraries)),He(this.sort,$t,n.sort),T(this.remarks,t.limits.map(({field:o,label:l})=>b({...{class:"am-small am-chip","data-key":o,onclick:()=>this.change({[o]:0})},"aria-label":`${l}: clear`},`${l} \xD7`)),a)}};function He(e,t,n){let r=t.some(([s])=>s===n)?t:[...t,[n,n]];T(e,r.map(([s,o])=>i("option",{value:s,"data-key":s},o))),e.value!==n&&(e.value=n)}var Q=class{constructor(t,n,a){this.session=t;this.host=n;this.head=i("div",{class:"am-head"});this.figures=i("div",{class:"am-figures"});this.body=i("div",{class:"am-body am-dated"});this.title="Live arrays";this.isNarrowing=!1;this.expansion=new V(a),this.freeing=new U(t,r=>this.render(r)),this.toolbar=new Y(r=>{this.expansion.narrow(r),this.isNarrowing=!0,t.want()}),this.node=i("div",{class:"arraymem-view tex2jax_ignore mathjax_ignore"},i("style",{},Te+Le+Re),this.head,this.figures,this.toolbar.node,this.body),this.dispose=xe(this.node,{onEscape:()=>this.freeing.cancel(),handOver:r=>n()?.press(r)??!1}),t.query=()=>this.expansion.query(),t.onChange=()=>this.render(),this.render()}setTitle(t){this.title=t||"Live arrays",this.render()}render(t){let n=document.activeElement,a=this.node.contains(n);this.draw();let s=(t?[...this.node.querySelectorAll("[data-key]")]:[]).find(o=>o.dataset.key===t);s&&(a||n?.contains(this.node))?s.focus():a&&n instanceof HTMLElement&&n!==document.activeElement&&n.focus({preventScroll:!0})}draw(){let{session:t,expansion:n}=this,{state:a,isWaiting:r}=t,{page:s}=a,o=this.context();w(a)||this.freeing.forget(),this.isNarrowing&&(this.isNarrowing=r||!w(a)),this.node.dataset.state=a.status.kind,this.node.setAttribute("aria-busy",String(r)),T(this.head,fe(this.title,()=>t.refresh(),o));let l=[a.status.kind==="old"&&t.pace.notice,...s?.warnings??[]];T(this.figures,Oe("am-warnings",l,o),s&&n.hasFigures&&i("div",{class:"am-bars am-dated","data-key":"bars"},pe(s)),n.hasFigures&&ue(o)),this.toolbar.node.hidden=!s||!(Ae(s)||this.isNarrowed()),s&&this.toolbar.show(s,n.narrowing,this.isNarrowing?$(o):null),T(this.body,s&&this.lists(s,o))}lists(t,n){let a=t.groups.length===0&&Ae(t),r=t.notes.filter(l=>!t.warnings.includes(l)),s=n.state.status.kind==="live",o=t.limits.length?" within the limit above":"";return[...Me(t.groups,n),...(t.programs??[]).map(l=>we(l,n)),a&&i("p",{class:"am-muted am-note"},`No buffer matches${o}.`),Oe("am-tips",[...t.tips,...r,s&&this.session.pace.notice],n)]}isNarrowed(){let{search:t,holders:n,devices:a,libraries:r}=this.expansion.narrowing;return[t,n,a,r].some(s=>s.length>0)}context(){let{session:t,expansion:n,freeing:a}=this,r=this.host();return{state:t.state,expansion:n,freeing:a,host:r,render:s=>this.render(s),ask:()=>t.want(),reveal:s=>{let o=t.state.places[s];if(r&&o&&!r.reveal(s,o)){let l=`Cell ${s} is not in this document.`;t.dispatch({kind:"message",message:{kind:"refusal",text:l}})}}}}};function Oe(e,t,n){let a=t.map(r=>r&&i("div",{},y(r,n)));return a.some(Boolean)&&i("div",{class:e,"data-key":e},a)}function Ae(e){return e.groups.length>0||e.libraries.length>0}var Ct=150;function Mt({model:e,el:t}){let{token:n,query:a,page:r}=e.get("start"),s=!1,o=!1,l=k=>e.send(k),c=new q({send:l,follows:()=>s,settleMs:Ct,page:r}),p=new Q(c,()=>ae(t),a),d=`.${CSS.escape(n)}`,m=`${d}, .jp-OutputArea-child:has(${d}) { display: none !important; }`,u=i("div",{class:"arraymem-live"},i("style",{},m),p.node),g=new IntersectionObserver(k=>{s=k[k.length-1]?.isIntersecting??!1,p.render()});g.observe(u);let f=()=>{!u.parentNode&&w(c.state)&&(t.append(u),p.render())},h=()=>{o=!0,c.dispatch({kind:"absent",cause:"gone"})},x=e.widget_manager?.kernel,C=x?.connectionStatusChanged&&re(x,k=>{o||k!=="lost"&&k!=="found"?h():k==="lost"?c.dispatch({kind:"lost"}):(c.dispatch({kind:"connecting"}),c.greet().then(f))});return e.on("msg:custom",k=>{o||(c.receive(k),f())}),e.on("comm_live_update",h),c.greet().then(f),()=>{h(),C?.(),g.disconnect(),p.dispose(),u.remove()}}var ha={render:Mt};export{ha as default};
